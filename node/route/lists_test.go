package route

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"raftlist/fsm/entry"
	"raftlist/transport/resp/session"
)

// listWorkload pushes, pops and blocks, and checks that no element is lost or doubled.
type listWorkload struct {
	cluster *cluster
	random  *rand.Rand
	clients []*listClient

	pushes   map[string]session.Ending
	received []string
	// takenBy has the last batch whose replies held an element; excused, those whose replies may be lost.
	takenBy map[string]entry.BatchID
	excused map[entry.BatchID]bool
	// gaveUp marks the nodes that may have put-backs pending, which die with them.
	gaveUp map[*simNode]bool
}

type listClient struct {
	*client
	node *simNode
	// line is the command under way, or empty.
	line   string
	parked bool
}

func newListWorkload(c *cluster, random *rand.Rand) *listWorkload {
	w := &listWorkload{cluster: c, random: random, pushes: map[string]session.Ending{}, takenBy: map[string]entry.BatchID{},
		excused: map[entry.BatchID]bool{}, gaveUp: map[*simNode]bool{}}
	for _, n := range slices.Repeat(c.nodes, 3) {
		w.clients = append(w.clients, &listClient{client: c.open(n), node: n})
	}
	c.committed = w.noteTaken
	return w
}

func (w *listWorkload) act() {
	c := pick(w.random, w.clients)
	if c.parked && w.random.IntN(2) == 0 {
		c.StopWaiting()
	}
	if c.line != "" {
		return
	}
	element := fmt.Sprint("e", len(w.pushes))
	c.line = pick(w.random, []string{"RPUSH x " + element, "RPUSH x " + element, "LPUSH y " + element,
		"LPOP x 1", "RPOP y 2", "BLPOP x 1", "BRPOP y x 1", "BLMPOP 1 2 x y LEFT COUNT 2", "BLMOVE x y LEFT RIGHT 1"})
	if strings.Contains(c.line, "PUSH") {
		w.pushes[element] = session.Uncertain
	}
	c.Submit(ops(c.line))
}

func (w *listWorkload) collect() {
	for _, c := range w.clients {
		for len(c.Results()) > 0 {
			result := <-c.Results()
			if c.parked = result.Parked; c.parked {
				continue
			}
			switch words := strings.Fields(c.line); {
			case strings.Contains(words[0], "PUSH"):
				w.pushes[words[2]] = result.Ending
			case words[0] != "BLMOVE":
				w.received = append(w.received, elementsIn(result.Replies)...)
			}
			w.gaveUp[c.node] = w.gaveUp[c.node] || result.Ending == session.Uncertain
			c.line = ""
		}
	}
}

// noteTaken passes over moves, whose reply is a bare string. They take nothing away.
func (w *listWorkload) noteTaken(outcomes []entry.Outcome) {
	for _, outcome := range outcomes {
		note := func(rendered []byte) {
			if len(rendered) > 0 && rendered[0] == '*' {
				for _, element := range elementsIn(rendered) {
					w.takenBy[element] = outcome.ID
				}
			}
		}
		for _, run := range outcome.Runs {
			note(run.Replies)
		}
		for _, served := range outcome.Served {
			note(served.Reply)
		}
	}
}

// elementsIn takes one reply, or none.
func elementsIn(rendered []byte) (elements []string) {
	for word := range strings.FieldsSeq(string(rendered)) {
		if word[0] == 'e' {
			elements = append(elements, word)
		}
	}
	return elements
}

// crash excuses the pops whose elements may die with a node.
func (w *listWorkload) crash(n *simNode) {
	for _, encoded := range n.outbox.InFlight() {
		batch, err := entry.DecodeBatch(encoded)
		w.cluster.check(err)
		w.excused[batch.ID] = true
	}
	for _, id := range w.takenBy {
		w.excused[id] = w.excused[id] || w.gaveUp[n] && id.Node == n.id && id.Boot == n.boot
	}
	delete(w.gaveUp, n)
}

func (w *listWorkload) reconnect(n *simNode) {
	for _, c := range w.clients {
		if c.node == n {
			*c = listClient{client: w.cluster.open(n), node: n}
		}
	}
}

// finish checks that a settled cluster has no waiter asleep beside an element, and ends all waits.
func (w *listWorkload) finish() {
	w.collect()
	for _, c := range w.clients {
		if c.line != "" && !c.parked {
			w.cluster.t.Fatalf("%s was never answered", c.line)
		}
		for _, key := range []string{"x", "y"} {
			awaited := slices.Contains(strings.Fields(strings.TrimSuffix(c.line, " y LEFT RIGHT 1")), key)
			if awaited && string(w.cluster.do(c.node, "LLEN "+key)) != ":0\r\n" {
				w.cluster.t.Fatalf("%s still waits although %s has elements", c.line, key)
			}
		}
	}
	for _, c := range w.clients {
		c.StopWaiting()
	}
	w.cluster.settle()
	w.collect()
}

func (w *listWorkload) check() {
	c, copies := w.cluster, map[string]int{}
	for _, element := range slices.Concat(w.received, elementsIn(c.do(c.nodes[0], "LRANGE x 0 -1")), elementsIn(c.do(c.nodes[0], "LRANGE y 0 -1"))) {
		copies[element]++
	}
	for element, ending := range w.pushes {
		switch n := copies[element]; {
		case n > 1:
			c.t.Errorf("%s exists %d times", element, n)
		case n == 1 && ending == session.NotRun:
			c.t.Errorf("%s was refused and yet pushed", element)
		case n == 0 && ending == session.Answered && !w.excused[w.takenBy[element]]:
			c.t.Errorf("%s was lost", element)
		}
	}
}
