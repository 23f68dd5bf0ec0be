package outbox

import (
	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/transport/resp/session"
)

// installed is what a snapshot says of the batches in flight that it covers.
type installed struct {
	last     entry.BatchID
	putBacks map[entry.BatchID][]entry.Ops
	// waiting has each connection that was parked, lingered or had a run, with its op if it is in line.
	waiting map[uint64]entry.Ops
}

// Restoring reads what a snapshot says of this node: its last batches, what those took, and which
// connections wait. The replies to those of them that are in flight are lost for good, and the
// returned function ends them. That one does not touch the machine, which may be in use by then.
func (o *Outbox) Restoring(restored *fsm.Machine) (endBatches func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	node := o.last.Node
	found := installed{restored.Member(node).Last, map[entry.BatchID][]entry.Ops{}, map[uint64]entry.Ops{}}
	covered := o.inFlight[:o.awaited(found.last)+1]
	if len(covered) == 0 {
		return func() {}
	}
	// Until those batches end, no other session can park.
	for _, sessions := range []map[uint64]*Session{o.parked, o.polls.lingering} {
		for conn := range sessions {
			found.waiting[conn] = restored.Waiter(node, conn)
		}
	}
	for _, f := range covered {
		found.putBacks[f.batch.ID] = restored.PutBacksOf(f.batch.ID)
		for _, run := range f.batch.Runs {
			found.waiting[run.Conn] = restored.Waiter(node, run.Conn)
		}
	}
	return func() { o.endWithoutReplies(found) }
}

// endWithoutReplies passes over the batches whose outcomes have come from the leader meanwhile.
func (o *Outbox) endWithoutReplies(found installed) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.awaited(found.last) < 0 {
		return
	}
	for _, s := range o.polls.lingering { // A lost outcome may have told of the waiter's end.
		s.stopLingering()
	}
	for conn, s := range o.parked {
		if found.waiting[conn] == nil {
			o.wreck()
			o.cancel(conn)
			o.unpark(s, session.Uncertain)
		}
	}
	for range o.awaited(found.last) + 1 {
		f, w := o.inFlight[0], o.wreck()
		w.putBacks = append(w.putBacks, found.putBacks[f.batch.ID])
		for i, run := range f.batch.Runs {
			if o.cancel(run.Conn); found.waiting[run.Conn] != nil {
				w.waiters[run.Conn] = found.waiting[run.Conn]
			}
			if s := f.sessions[i]; s != nil {
				s.deliver(session.Result{Ending: session.Uncertain})
			}
		}
		o.endBatch()
	}
}
