package outbox_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/node/write/outbox"
	"raftlist/transport/resp/session"
)

// simulation moves a world at random over links that delay, drop and duplicate.
type simulation struct {
	*world
	random *rand.Rand
	// lossy adds restarts, the one event that may lose a popped element.
	lossy bool

	clients  []*simClient
	batches  [][]byte
	outcomes []entry.Outcome
	hints    []entry.BatchID

	pushes   map[string]session.Ending
	received []string
	// takenBy has the last batch whose replies held an element; excused, those whose replies may be lost.
	takenBy map[string]entry.BatchID
	excused map[entry.BatchID]bool
	// gaveUp marks the nodes that may have put-backs pending, which die with them.
	gaveUp map[*simNode]bool
}

type simClient struct {
	node    *simNode
	session *outbox.Session
	// line is the command under way, or empty.
	line   string
	parked bool
}

func TestSeededFaultsLoseAndRepeatNothing(t *testing.T) {
	for seed := range uint64(600) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			s := &simulation{world: newWorld(t), random: rand.New(rand.NewPCG(seed, 0)), lossy: seed%3 == 0,
				pushes: map[string]session.Ending{}, takenBy: map[string]entry.BatchID{}, excused: map[entry.BatchID]bool{}, gaveUp: map[*simNode]bool{}}
			for i := range 9 {
				s.clients = append(s.clients, &simClient{node: s.nodes[i%3], session: s.open(s.nodes[i%3])})
			}
			for range 600 {
				s.step()
			}
			s.heal()
			s.account()
		})
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// draw delivers a message, mostly a recent one, and sometimes leaves a copy on the wire.
func draw[T any](random *rand.Rand, wire *[]T, deliver func(T)) {
	if len(*wire) == 0 {
		return
	}
	i := max(random.IntN(len(*wire)), len(*wire)-1-random.IntN(6))
	if random.IntN(8) == 0 {
		i = random.IntN(len(*wire))
	}
	deliver((*wire)[i])
	if random.IntN(4) > 0 {
		*wire = slices.Delete(*wire, i, i+1)
	}
}

func (s *simulation) step() {
	n := pick(s.random, s.nodes)
	switch roll := s.random.IntN(100); {
	case roll < 25:
		s.act(pick(s.random, s.clients))
	case roll < 42:
		if batch := n.outgoing(); batch != nil {
			s.batches = append(s.batches, batch)
		}
	case roll < 58:
		s.propose(n)
	case roll < 70:
		draw(s.random, &s.outcomes, func(o entry.Outcome) { s.nodes[o.ID.Node-1].box.Finish(o) })
	case roll < 75:
		draw(s.random, &s.hints, func(id entry.BatchID) { s.nodes[id.Node-1].box.Wake(id) })
	case roll < 95:
		s.applyNext(n)
		s.applyNext(n)
	case roll < 98:
		n.hold()
	case roll < 99:
		s.install(n)
	case s.lossy:
		s.crash(n)
	}
	s.collect()
}

func (s *simulation) act(c *simClient) {
	if c.parked && s.random.IntN(2) == 0 {
		c.session.StopWaiting()
	}
	if c.line != "" {
		return
	}
	element := fmt.Sprint("e", len(s.pushes))
	c.line = pick(s.random, []string{"RPUSH x " + element, "RPUSH x " + element, "LPUSH y " + element,
		"LPOP x 1", "RPOP y 2", "BLPOP x 1", "BRPOP y x 1", "BLMPOP 1 2 x y LEFT COUNT 2", "BLMOVE x y LEFT RIGHT 1"})
	if strings.Contains(c.line, "PUSH") {
		s.pushes[element] = session.Uncertain
	}
	c.session.Submit(ops(c.line))
}

func (s *simulation) propose(suspect *simNode) {
	var batches [][]byte
	for range s.random.IntN(4) {
		draw(s.random, &s.batches, func(b []byte) { batches = append(batches, b) })
	}
	var absent []uint64
	if s.random.IntN(10) == 0 {
		absent = append(absent, suspect.id)
	}
	for _, outcome := range s.commit(absent, batches...) {
		s.outcomes = append(s.outcomes, outcome)
		for _, run := range outcome.Runs {
			s.noteTaken(outcome.ID, run.Replies)
		}
		for _, served := range outcome.Served {
			s.noteTaken(outcome.ID, served.Reply)
		}
	}
	s.hints = append(s.hints, s.leader.Awaited()...)
}

// noteTaken passes over moves, the only replies here that are a bare string. They take nothing away.
func (s *simulation) noteTaken(id entry.BatchID, rendered []byte) {
	if len(rendered) > 0 && rendered[0] == '*' {
		for _, element := range elementsIn(rendered) {
			s.takenBy[element] = id
		}
	}
}

func stringsIn(replies []byte) (found []string) {
	for len(replies) > 0 {
		var first []byte
		first, replies = reply.Cut(replies)
		for _, s := range reply.Strings(first) {
			found = append(found, string(s))
		}
	}
	return found
}

func elementsIn(replies []byte) []string {
	return slices.DeleteFunc(stringsIn(replies), func(s string) bool { return s[0] != 'e' })
}

func (s *simulation) excuseFlight(n *simNode) {
	if batch, err := entry.DecodeBatch(n.box.InFlight()); err == nil {
		s.excused[batch.ID] = true
	}
}

func (s *simulation) crash(n *simNode) {
	s.excuseFlight(n)
	for _, id := range s.takenBy {
		s.excused[id] = s.excused[id] || s.gaveUp[n] && id.Node == n.id && id.Boot == n.boot
	}
	n.restart()
	delete(s.gaveUp, n)
	for _, c := range s.clients {
		if c.node == n {
			*c = simClient{node: n, session: n.box.Open(uint64(slices.Index(s.clients, c)))}
		}
	}
}

func (s *simulation) collect() {
	for _, c := range s.clients {
		for len(c.session.Results()) > 0 {
			result := <-c.session.Results()
			if c.parked = result.Parked; c.parked {
				continue
			}
			switch words := strings.Fields(c.line); {
			case strings.Contains(words[0], "PUSH"):
				s.pushes[words[2]] = result.Ending
			case words[0] != "BLMOVE":
				s.received = append(s.received, elementsIn(result.Replies)...)
			}
			s.gaveUp[c.node] = s.gaveUp[c.node] || result.Ending == session.Uncertain
			c.line = ""
		}
	}
}

// heal lets everything finish, checks that no waiter sleeps beside an element, and ends all waits.
func (s *simulation) heal() {
	s.settle()
	s.collect()
	for _, c := range s.clients {
		if c.line != "" && !c.parked {
			s.t.Fatalf("%s was never answered", c.line)
		}
		for _, key := range []string{"x", "y"} {
			awaited := slices.Contains(strings.Fields(strings.TrimSuffix(c.line, " y LEFT RIGHT 1")), key)
			if awaited && string(s.do(c.node, "LLEN "+key)) != ":0\r\n" {
				s.t.Fatalf("%s still waits although %s has elements", c.line, key)
			}
		}
	}
	for _, c := range s.clients {
		c.session.StopWaiting()
	}
	s.settle()
	s.collect()
	s.commit(nil, s.batches...)
	s.settle()
	if ghosts := s.leader.Relied(); len(ghosts) > 0 {
		s.t.Fatalf("nodes %v have waiters without clients", ghosts)
	}
}

func (s *simulation) account() {
	for _, n := range s.nodes {
		if digest(n.machine) != digest(s.leader) {
			s.t.Fatalf("node %d has diverged", n.id)
		}
	}
	copies := map[string]int{}
	for _, element := range slices.Concat(s.received, elementsIn(s.do(s.nodes[0], "LRANGE x 0 -1")), elementsIn(s.do(s.nodes[0], "LRANGE y 0 -1"))) {
		copies[element]++
	}
	for element, ending := range s.pushes {
		switch n := copies[element]; {
		case n > 1:
			s.t.Errorf("%s exists %d times", element, n)
		case n == 1 && ending == session.NotRun:
			s.t.Errorf("%s was refused and yet pushed", element)
		case n == 0 && ending == session.Answered && !s.excused[s.takenBy[element]]:
			s.t.Errorf("%s was lost", element)
		}
	}
}
