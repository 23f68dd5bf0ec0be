package outbox

import (
	"bytes"
	"slices"

	"raftlist/fsm/entry"
	"raftlist/transport/resp/session"
)

// maxFlightBytes in flight end the window early. Large batches wait for bandwidth, not for distance.
const maxFlightBytes = 2 * maxBatchBytes

// sentBatch is a batch whose outcome is not known yet.
type sentBatch struct {
	batch   entry.Batch
	encoded []byte
	// sessions has the session of each run, or nil once it was given an error.
	sessions []*Session
	// stopping are waiters whose cancels come after this batch, which may still serve them, as may those before it.
	stopping []stoppingWaiter
}

type stoppingWaiter struct {
	*Session
	deadline deadline
}

func newSentBatch(batch entry.Batch, sessions []*Session) *sentBatch {
	batch.Runs = make([]entry.Run, len(sessions))
	for i, s := range sessions {
		batch.Runs[i] = entry.Run{Conn: s.conn, Ops: s.ops}
	}
	return &sentBatch{batch: batch, encoded: batch.Encode(), sessions: sessions}
}

func (f *sentBatch) isAwaited() bool {
	return slices.ContainsFunc(f.sessions, func(s *Session) bool { return s != nil })
}

// resend leaves the runs out once nobody waits for them.
func (f *sentBatch) resend() []byte {
	if f.isAwaited() {
		return f.encoded
	}
	stripped := f.batch
	stripped.Runs = nil
	return stripped.Encode()
}

// wreckage is what is left to clear up after clients were given errors for batches in flight. No batch is made
// until all of those have ended, so the cancels and put-backs come before anything else from those clients.
type wreckage struct {
	// waiters has the op of each one that was given an error, and may still be served.
	waiters map[uint64]entry.Ops
	// putBacks undo each pop that reached nobody, the earliest pop first.
	putBacks [][]entry.Ops
}

func (o *Outbox) wreck() *wreckage {
	if o.wreckage == nil {
		o.wreckage = &wreckage{waiters: map[uint64]entry.Ops{}}
	}
	return o.wreckage
}

// SetWindow says how many batches may be in flight, up to entry.MaxAhead. At first that is one, as it must be in version 1.
func (o *Outbox) SetWindow(batches int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.window = min(max(batches, 1), entry.MaxAhead)
	o.signal()
}

// hasRoom reports whether another batch may be made. The first of a start goes alone, since it tells the boot number.
func (o *Outbox) hasRoom() bool {
	return len(o.inFlight) == 0 ||
		len(o.inFlight) < o.window && o.flightBytes < maxFlightBytes && o.wreckage == nil && o.inFlight[0].batch.ID.Seq > 1
}

// InFlight returns the batches whose outcomes are not known, to be sent again in this order.
func (o *Outbox) InFlight() (batches [][]byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, f := range o.inFlight {
		batches = append(batches, f.resend())
	}
	return batches
}

// Awaits reports whether a batch is in flight.
func (o *Outbox) Awaits(id entry.BatchID) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.awaited(id) >= 0
}

// awaited returns a batch's place among those in flight, or -1.
func (o *Outbox) awaited(id entry.BatchID) int {
	return slices.IndexFunc(o.inFlight, func(f *sentBatch) bool { return f.batch.ID == id })
}

// abandonOverdue keeps copies of the ops it gives up on, since a session reuses its own.
func (o *Outbox) abandonOverdue(f *sentBatch) {
	for i, s := range f.sessions {
		if s != nil && o.clock.passed(s.deadline) {
			o.wreck()
			f.sessions[i], f.batch.Runs[i].Ops = nil, bytes.Clone(s.ops)
			s.deliver(session.Result{Ending: session.Uncertain})
		}
	}
	for ; len(f.stopping) > 0 && o.clock.passed(f.stopping[0].deadline); f.stopping = f.stopping[1:] {
		if s := f.stopping[0].Session; s.isParked() {
			o.wreck().waiters[s.conn] = bytes.Clone(s.ops)
			o.unpark(s, session.Uncertain)
		}
	}
}

// endBatch ends the oldest batch. Waiters that nothing in flight can serve any more are stopped.
func (o *Outbox) endBatch() {
	f := o.inFlight[0]
	for _, s := range f.stopping {
		if s.isParked() {
			o.unpark(s.Session, s.stopping)
		}
	}
	o.inFlight, o.flightBytes, o.clock.stalled = slices.Delete(o.inFlight, 0, 1), o.flightBytes-len(f.encoded), 0
	if w := o.wreckage; w != nil && len(o.inFlight) == 0 {
		for _, ops := range slices.Backward(w.putBacks) {
			o.putBacks = append(o.putBacks, ops...)
		}
		o.wreckage = nil
	}
	o.signal()
}
