package queue

import (
	"bytes"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/types/list/deque"
)

// State is why an element is held. Snapshots store these numbers.
type State uint8

// The states.
const (
	// Leased elements are with a consumer.
	Leased State = iota
	// Delayed elements are not due yet.
	Delayed
	// Stuck elements cannot go on, because the key they must go to holds another type.
	Stuck
	// Claimed elements stand in this key's list, and go back to another unless removed in time.
	Claimed
	states
)

// Goal is where a held element goes next. Snapshots store these numbers.
type Goal uint8

// The goals.
const (
	Ready Goal = iota
	Dead
	Archive
	goals
)

// Hold is an element with a deadline. It never changes once it is in a queue.
type Hold struct {
	// ID is unique in the cluster, and rises.
	ID uint64
	// Due is the hold's last millisecond on the cluster clock.
	Due  int64
	Mark Mark
	// Owner is the connection that a lease is tied to.
	Owner command.Client
	// Element is, for a claim, the name of the list that the element came from.
	Element []byte
	State   State
	Goal    Goal
	// End is the end of the list that the element goes to.
	End deque.End
}

// holdCost is charged for each hold or deduplication id, beside its bytes.
const holdCost = 160

func (h *Hold) cost() int64 { return holdCost + int64(len(h.Element)) }

func (h *Hold) encode(w *codec.Writer) {
	for _, n := range [...]uint64{h.ID, uint64(h.Due), uint64(h.Mark), h.Owner.Node, h.Owner.Conn, uint64(h.Goal), uint64(h.End)} {
		w.Uint(n)
	}
	w.Bytes(h.Element)
}

func decodeHold(r *codec.Reader, state State) *Hold {
	return &Hold{State: state, ID: r.Uint(), Due: r.Int(), Mark: MarkOf(r.Uint()), Owner: command.Client{Node: r.Uint(), Conn: r.Uint()},
		Goal: Goal(r.Below(int(goals))), End: deque.End(r.Below(2)), Element: bytes.Clone(r.Bytes())}
}
