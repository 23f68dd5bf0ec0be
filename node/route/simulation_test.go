package route

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"raftlist/fsm"
	"raftlist/node/link"
	"raftlist/node/write/outbox"
)

// simulation moves a cluster at random, over links that delay, drop, duplicate and reorder.
type simulation struct {
	*cluster
	random *rand.Rand
	// lossy adds restarts, the one event that may lose a popped element.
	lossy bool
	// stuck has what stands still for the present. Most faults only show while one part is far behind the others.
	stuck map[part]bool
	// sent has every batch that has reached a leader. Any may turn up in the log again.
	sent [][]byte
	// delayed has what is to be delivered at each later step.
	delayed map[int][]func()
	steps   int

	lists   *listWorkload
	counter *counterWorkload
	polls   *pollWorkload
}

// part is one activity of one node.
type part struct {
	node     *simNode
	activity activity
}

type activity int

const (
	hearing activity = iota
	routing
	proposing
	applying
	sending
	receiving
	activities
)

func TestSeededFaultsLoseAndRepeatNothingAndReadNothingStale(t *testing.T) {
	for seed := range uint64(600) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			c, random := newCluster(t, []int{3, 3, 3, 5}[seed%4]), rand.New(rand.NewPCG(seed, 0))
			s := &simulation{cluster: c, random: random, lossy: seed%3 == 0, delayed: map[int][]func(){},
				lists: newListWorkload(c, random), counter: newCounterWorkload(c, random)}
			s.polls = newPollWorkload(s.lists)
			for range 8 {
				s.disturb()
				for range 400 {
					s.step()
				}
			}
			s.heal()
		})
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (s *simulation) oneIn(n int) bool { return s.random.IntN(n) == 0 }

// disturb chooses the window and what stands still, and may hold an election that the old leader does not hear of.
func (s *simulation) disturb() {
	s.stuck, s.window = map[part]bool{}, pick(s.random, []int{1, 1, 2, 4, 8})
	for _, n := range s.nodes {
		for a := range activities {
			s.stuck[part{n, a}] = s.oneIn(10)
		}
	}
	if s.oneIn(2) || s.latest.raft.leader == 0 {
		nodes, majority := slices.Clone(s.nodes), len(s.nodes)/2+1
		s.random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
		s.elect(nodes[:majority], s.random.IntN(s.window+1))
		s.stuck[part{s.latest, proposing}] = s.oneIn(4)
		for _, n := range nodes[majority:] {
			s.stuck[part{n, hearing}] = !s.oneIn(4)
		}
		for _, n := range nodes[1:majority] {
			s.stuck[part{n, routing}] = s.oneIn(3)
		}
	}
}

func (s *simulation) step() {
	s.steps++
	for _, deliver := range s.delayed[s.steps] {
		deliver()
	}
	n := pick(s.random, s.nodes)
	runs := func(a activity) bool { return !s.stuck[part{n, a}] }
	switch roll := s.random.IntN(1000); {
	case roll < 60:
		s.lists.act()
	case roll < 160:
		s.counter.act()
	case roll < 240:
		s.flush(n)
	case roll < 360:
		s.lead(n)
	case roll < 640:
		s.transmit()
	case roll < 740:
		s.read(n)
	case roll < 800:
		s.endRounds(n)
	case roll < 900:
		if runs(applying) {
			s.applyNext(n)
			s.applyNext(n)
		}
	case roll < 950:
		if runs(hearing) {
			s.hear(n)
		}
	case roll < 985:
		if runs(routing) {
			s.route(n)
		}
	default:
		s.strike(n)
	}
	s.lists.collect()
	s.polls.step(n)
	s.counter.collect()
}

// lead moves the leader's proposer, or that of a node that believes it leads.
func (s *simulation) lead(n *simNode) {
	leader := n
	if n.routed.leader != n.id {
		leader = s.latest
	}
	if s.stuck[part{leader, proposing}] {
		return
	}
	if s.window > 1 && s.oneIn(6) {
		s.commitEarly(n)
		return
	}
	if s.window > 1 && s.oneIn(6) {
		s.commit(leader)
		return
	}
	var absent []uint64
	if s.oneIn(20) {
		absent = append(absent, n.id)
	}
	var late [][]byte
	if len(s.sent) > 0 && s.oneIn(5) {
		late = append(late, pick(s.random, s.sent[max(0, len(s.sent)-8):]))
	}
	s.propose(leader, absent, late...)
}

func (s *simulation) read(n *simNode) {
	if !n.asking {
		s.beginReads(n)
	} else if n.readsDecided() || s.oneIn(8) {
		s.endReads(n)
	}
}

// transmit moves a message in each direction of a link.
func (s *simulation) transmit() {
	if len(s.links) == 0 {
		return
	}
	l := pick(s.random, s.links)
	if !s.stuck[part{l.follower, sending}] {
		s.draw(l, l.up, l.toLeader)
	}
	if !s.stuck[part{l.follower, receiving}] {
		s.draw(l, l.down, l.toFollower)
	}
	if l.down.closed && s.oneIn(4) || (l.up.closed || l.unreliable) && s.oneIn(40) {
		s.end(l)
	}
}

// draw takes a message, mostly the oldest. It may drop it, and it may deliver a copy much later.
func (s *simulation) draw(l *simLink, from *simConn, deliver func(message)) {
	if len(from.sent) == 0 {
		return
	}
	i, drop, duplicate := 0, s.oneIn(30), s.oneIn(5)
	if s.oneIn(5) {
		i = s.random.IntN(len(from.sent))
	}
	m := from.sent[i]
	if from.sent = slices.Delete(from.sent, i, i+1); duplicate {
		due := s.steps + 1 + s.random.IntN(pick(s.random, []int{50, 800}))
		s.delayed[due] = append(s.delayed[due], func() {
			if !from.deaf {
				deliver(m)
			}
		})
	}
	if m.kind == link.Batch {
		s.sent, l.unreliable = append(s.sent, m.payload), l.unreliable || i > 0 || drop || duplicate
	}
	if !drop {
		deliver(m)
	}
}

func (s *simulation) strike(n *simNode) {
	switch roll := s.random.IntN(15); {
	case roll < 7:
		n.outbox.SetHealth(nil)
		for range outbox.HoldTime / outbox.TickInterval {
			n.outbox.Tick()
		}
	case roll < 10:
		s.install(n)
	case roll < 13:
		s.disconnect(n)
	case s.lossy:
		s.lists.crash(n)
		s.restart(n)
		s.lists.reconnect(n)
		s.polls.reconnect(n)
		s.counter.reconnect(n)
	}
}

// heal ends all faults, lets everything finish, and checks what the clients saw against the state.
func (s *simulation) heal() {
	if s.latest.raft.leader == 0 {
		s.elect(s.nodes, 0)
	}
	s.settle()
	s.counter.finish()
	s.polls.finish()
	s.lists.finish()
	s.propose(s.latest, nil, s.sent...)
	s.settle()
	if nodes := s.truth.Relied(); len(nodes) > 0 {
		s.t.Fatalf("nodes %v have waiters without clients", nodes)
	}
	for _, n := range s.nodes {
		state := n.replica.Lock()
		same := digest(state.Machine) == digest(s.truth)
		if state.Unlock(); !same {
			s.t.Fatalf("node %d has diverged", n.id)
		}
	}
	s.lists.check()
	s.counter.check()
}

func digest(m *fsm.Machine) uint64 {
	sum, _ := m.Snapshot().Encode(io.Discard)
	return sum
}
