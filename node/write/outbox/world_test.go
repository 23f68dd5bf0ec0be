package outbox_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/node/write/outbox"
	"raftlist/transport/resp/session"
)

// world is three outboxes and state machines around one log, moved only by the test.
type world struct {
	t   *testing.T
	log []entry.Entry
	// leader applies each entry as it commits.
	leader *fsm.Machine
	nodes  []*simNode
	conns  uint64
}

type simNode struct {
	id, boot uint64
	box      *outbox.Outbox
	machine  *fsm.Machine
	applied  int
}

func newMachine() *fsm.Machine {
	m := fsm.New()
	m.SetMembers(0, []uint64{1, 2, 3})
	return m
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, leader: newMachine()}
	for id := range uint64(3) {
		n := &simNode{id: id + 1}
		n.restart()
		w.nodes = append(w.nodes, n)
	}
	w.settle()
	return w
}

func (n *simNode) restart() {
	n.boot++
	n.box, n.machine, n.applied = outbox.New(n.id, n.boot, entry.Profile{}), newMachine(), 0
}

func (n *simNode) hold() {
	for range outbox.HoldTime / outbox.TickInterval {
		n.box.Tick()
	}
}

func (n *simNode) wake() {
	for _, last := range n.machine.Awaited() {
		n.box.Wake(last)
	}
	if n.machine.Overlooked(n.id) {
		n.box.Wake(n.machine.Member(n.id).Last)
	}
}

// commit appends an entry and returns its outcomes as they would come over a link.
func (w *world) commit(absent []uint64, batches ...[]byte) (outcomes []entry.Outcome) {
	e, err := entry.Decode(entry.Encode(entry.Newest, entry.Time{Wall: 1}, absent, batches))
	if err != nil {
		w.t.Fatal(err)
	}
	w.log = append(w.log, e)
	for _, outcome := range w.leader.Apply(uint64(len(w.log)), e, func(entry.BatchID) bool { return true }) {
		decoded, err := entry.DecodeOutcome(outcome.Encode())
		if err != nil {
			w.t.Fatal(err)
		}
		outcomes = append(outcomes, decoded)
	}
	return outcomes
}

func (w *world) applyNext(n *simNode) {
	if n.applied == len(w.log) {
		return
	}
	n.applied++
	for _, outcome := range n.machine.Apply(uint64(n.applied), w.log[n.applied-1], n.box.Awaits) {
		n.box.Finish(outcome)
	}
	n.wake()
}

func (w *world) catchUp(n *simNode) {
	for n.applied < len(w.log) {
		w.applyNext(n)
	}
}

func (w *world) install(n *simNode) {
	var snapshot bytes.Buffer
	_, err := w.leader.Snapshot().Encode(&snapshot)
	if err == nil {
		n.machine, err = fsm.Restore(&snapshot, nil, nil)
	}
	if err != nil {
		w.t.Fatal(err)
	}
	n.applied = len(w.log)
	n.box.Restoring(n.machine)()
	n.wake()
}

func (n *simNode) outgoing() []byte {
	if batches := n.box.InFlight(); batches != nil {
		return batches[0]
	}
	return n.box.Next()
}

// settle runs the given nodes, or all, until they have nothing to send. They
// get no answers or hints, so it also shows that local applies are enough.
func (w *world) settle(nodes ...*simNode) {
	if nodes == nil {
		nodes = w.nodes
	}
	for range 1000 {
		busy := false
		for _, n := range nodes {
			w.catchUp(n)
			if batch := n.outgoing(); batch != nil {
				w.commit(nil, batch)
				busy = true
			}
		}
		if !busy {
			return
		}
	}
	w.t.Fatal("the nodes never stop sending batches")
}

func (w *world) open(n *simNode) *outbox.Session {
	w.conns++
	return n.box.Open(w.conns)
}

func ops(lines ...string) (encoded entry.Ops) {
	for _, line := range lines {
		encoded = encoded.Append(entry.Op{Commands: []entry.Command{{Args: bytes.Fields([]byte(line))}}})
	}
	return encoded
}

func (w *world) submit(n *simNode, lines ...string) *outbox.Session {
	s := w.open(n)
	s.Submit(ops(lines...))
	return s
}

// park blocks a new client with a command.
func (w *world) park(n *simNode, line string) *outbox.Session {
	w.t.Helper()
	s := w.submit(n, line)
	if w.settle(n); !w.result(s).Parked {
		w.t.Fatalf("%s did not wait", line)
	}
	return s
}

// do runs a command through one node while the others stand still.
func (w *world) do(n *simNode, line string) []byte {
	w.t.Helper()
	s := w.submit(n, line)
	w.settle(n)
	return w.result(s).Replies
}

func (w *world) result(s *outbox.Session) session.Result {
	w.t.Helper()
	if len(s.Results()) == 0 {
		w.t.Fatal("no result")
	}
	return <-s.Results()
}

func (w *world) expectEnding(s *outbox.Session, want session.Ending) {
	w.t.Helper()
	if got := w.result(s); got.Ending != want {
		w.t.Fatalf("got %+v, want ending %d", got, want)
	}
}

func (w *world) expectStrings(rendered []byte, want string) {
	w.t.Helper()
	if got := strings.Join(stringsIn(rendered), " "); got != want {
		w.t.Fatalf("got %q (%q), want %q", got, rendered, want)
	}
}

func digest(m *fsm.Machine) uint64 {
	sum, _ := m.Snapshot().Encode(io.Discard)
	return sum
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
