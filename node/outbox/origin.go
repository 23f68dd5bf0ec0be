package outbox

import (
	"bytes"
	"slices"

	"raftlist/fsm/entry"
)

// Disowns reports whether a batch bears this start's name without being its work. That happens when
// a running machine is set back, memory and all, and the outbox then uses sequence numbers again.
func (o *Outbox) Disowns(batch *entry.Batch) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch id := batch.ID; {
	case id.Node != o.last.Node || id.Boot != o.last.Boot:
		return false
	case !o.awaits(id):
		return id.Seq > o.last.Seq
	case len(batch.Runs) == 0:
		// The runs are left out only once nobody waits for them.
		return slices.ContainsFunc(o.flight.riders, func(s *Session) bool { return s != nil })
	}
	return !slices.EqualFunc(batch.Runs, o.flight.batch.Runs, func(a, b entry.Run) bool { return a.Conn == b.Conn && bytes.Equal(a.Ops, b.Ops) })
}
