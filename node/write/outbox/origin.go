package outbox

import (
	"bytes"
	"slices"

	"raftlist/fsm/entry"
)

// NeverSent reports whether an id is of this start, and beyond its last batch.
func (o *Outbox) NeverSent(id entry.BatchID) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.neverSent(id)
}

func (o *Outbox) neverSent(id entry.BatchID) bool {
	return id.Node == o.last.Node && id.Boot == o.last.Boot && id.Seq > o.last.Seq
}

// IsForeign reports whether a batch has an id of this start, but was not made by it. That happens when
// a running machine is set back, memory and all, and the outbox then uses sequence numbers again.
func (o *Outbox) IsForeign(batch *entry.Batch) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	i := o.awaited(batch.ID)
	switch {
	case i < 0:
		return o.neverSent(batch.ID)
	case len(batch.Runs) == 0:
		// The runs are left out only once nobody waits for them.
		return o.inFlight[i].isAwaited()
	}
	return !slices.EqualFunc(batch.Runs, o.inFlight[i].batch.Runs, func(a, b entry.Run) bool { return a.Conn == b.Conn && bytes.Equal(a.Ops, b.Ops) })
}
