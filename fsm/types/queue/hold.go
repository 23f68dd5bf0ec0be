package queue

import (
	"bytes"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/types/list/deque"
)

// holdState is why an element is held. Snapshots store these numbers.
type holdState uint8

// The states.
const (
	// leased elements are with a consumer.
	leased holdState = iota
	// delayed elements are not due yet.
	delayed
	// stuck elements cannot go on, because the key they must go to holds another type.
	stuck
	// claimed elements stand in this key's list, and go back to another unless removed in time.
	claimed
	states
)

// goal is where a held element goes next. Snapshots store these numbers.
type goal uint8

// The goals.
const (
	toReady goal = iota
	toDead
	toArchive
	goals
)

// hold is an element with a deadline. It never changes once it is in a queue.
type hold struct {
	// ID is unique in the cluster, and rises.
	ID uint64
	// Due is the hold's last millisecond on the cluster clock.
	Due     int64
	History history
	// Owner is the connection that a lease is tied to.
	Owner command.Client
	// Element is, for a claim, the name of the list that the element came from.
	Element []byte
	State   holdState
	Goal    goal
	// End is the end of the list that the element goes to.
	End deque.End
}

// holdCost is charged for each hold or deduplication id, beside its bytes.
const holdCost = 160

func (h *hold) cost() int64 { return holdCost + int64(len(h.Element)) }

func (h *hold) tied() bool { return h.Owner != (command.Client{}) }

func (h *hold) encode(w *codec.Writer) {
	for _, n := range [...]uint64{h.ID, uint64(h.Due), uint64(h.History), h.Owner.Node, h.Owner.Conn, uint64(h.Goal), uint64(h.End)} {
		w.Uint(n)
	}
	w.Bytes(h.Element)
}

func decodeHold(r *codec.Reader, state holdState) *hold {
	return &hold{State: state, ID: r.Uint(), Due: r.Int(), History: historyOf(r.Uint()), Owner: command.Client{Node: r.Uint(), Conn: r.Uint()},
		Goal: goal(r.Below(int(goals))), End: deque.End(r.Below(2)), Element: bytes.Clone(r.Bytes())}
}
