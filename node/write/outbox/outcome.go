package outbox

import (
	"bytes"
	"slices"
	"time"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/transport/resp/session"
)

// sentBatch is a batch whose outcome is not known yet.
type sentBatch struct {
	batch   entry.Batch
	encoded []byte
	// sessions has the session of each run, or nil once it was given an error.
	sessions []*Session
	// stopping are parked sessions that want to stop, but that this batch may still serve.
	stopping []*Session
	// abandoned has the op of each waiter that was given an error while this batch may still serve it.
	abandoned map[uint64]entry.Ops
}

func newSentBatch(batch entry.Batch, sessions []*Session) *sentBatch {
	batch.Runs = make([]entry.Run, len(sessions))
	for i, s := range sessions {
		batch.Runs[i] = entry.Run{Conn: s.conn, Ops: s.ops}
	}
	return &sentBatch{batch: batch, encoded: batch.Encode(), sessions: sessions, abandoned: map[uint64]entry.Ops{}}
}

// resend leaves the runs out once nobody waits for them.
func (f *sentBatch) resend() []byte {
	if slices.ContainsFunc(f.sessions, func(s *Session) bool { return s != nil }) {
		return f.encoded
	}
	stripped := f.batch
	stripped.Runs = nil
	return stripped.Encode()
}

// abandonOverdue keeps copies of the ops it gives up on, since a session reuses its own.
func (o *Outbox) abandonOverdue() {
	f := o.inFlight
	for i, s := range f.sessions {
		if s != nil && o.clock.passed(s.deadline) {
			f.sessions[i], f.batch.Runs[i].Ops = nil, bytes.Clone(s.ops)
			s.deliver(session.Result{Ending: session.Uncertain})
		}
	}
	for ; len(f.stopping) > 0 && o.clock.passed(f.stopping[0].deadline); f.stopping = f.stopping[1:] {
		s := f.stopping[0]
		f.abandoned[s.conn] = bytes.Clone(s.ops)
		o.unpark(s, session.Uncertain)
	}
}

// unpark ends a wait here, and in the cluster with the next batch.
func (o *Outbox) unpark(s *Session, ending session.Ending) {
	delete(o.parked, s.conn)
	o.cancels = append(o.cancels, entry.Cancel{Conn: s.conn})
	s.deliver(session.Result{Ending: ending})
}

// Finish takes an outcome from the leader or from the local apply, whichever has it first.
func (o *Outbox) Finish(outcome entry.Outcome) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.awaits(outcome.ID) || len(outcome.Runs) > len(o.inFlight.sessions) {
		return
	}
	var undelivered []answeredOp
	o.replyBytes, o.expected = 0, len(o.queue)
	for i, run := range outcome.Runs {
		o.replyBytes += len(run.Replies) + run.Tail.Len()
		if s := o.inFlight.sessions[i]; s != nil {
			o.finishRun(s, run)
		} else {
			undelivered = append(undelivered, o.finishAbandonedRun(o.inFlight.batch.Runs[i], run)...)
		}
	}
	for _, served := range outcome.Served {
		if s := o.parked[served.Conn]; s != nil {
			delete(o.parked, s.conn)
			s.seen, s.holds = o.last.Seq, served.Holds
			s.deliver(session.Result{Done: 1, Replies: served.Reply, Tail: served.Tail})
		} else if ops, found := o.inFlight.abandoned[served.Conn]; found {
			undelivered = append(undelivered, answeredOp{ops, served.Tail.Behind(served.Reply)})
		}
	}
	o.expected -= o.expected / 8 // Stragglers can take the batch after.
	for _, op := range slices.Backward(undelivered) {
		o.putBack(op)
	}
	o.endBatch()
}

func (o *Outbox) finishRun(s *Session, run entry.RunOutcome) {
	s.seen, s.holds = o.last.Seq, run.Holds
	result := session.Result{Done: run.Done, Replies: run.Replies, Tail: run.Tail, Parked: run.Parked, Timeout: millis(run.TimeoutMillis)}
	s.light = result.Light(s.light)
	if !run.Parked {
		o.expected++
		s.deliver(result)
		return
	}
	s.ops = s.ops.Skip(run.Done)
	o.parked[s.conn] = s
	s.results <- result
}

// millis saturates at about a century, since a timeout can be longer than a Duration.
func millis(n int64) time.Duration {
	return time.Duration(min(n, int64(100*365*24*time.Hour/time.Millisecond))) * time.Millisecond
}

// answeredOp is the first of ops and its reply.
type answeredOp struct {
	ops   entry.Ops
	reply []byte
}

func (o *Outbox) finishAbandonedRun(sent entry.Run, run entry.RunOutcome) (answered []answeredOp) {
	ops, replies := sent.Ops, run.Tail.Behind(run.Replies)
	for range run.Done {
		var first []byte
		first, replies = reply.Cut(replies)
		answered = append(answered, answeredOp{ops, first})
		ops = ops.Skip(1)
	}
	if run.Parked {
		o.inFlight.abandoned[sent.Conn] = ops
		o.cancels = append(o.cancels, entry.Cancel{Conn: sent.Conn})
	}
	return answered
}

func (o *Outbox) putBack(answered answeredOp) {
	var reader entry.OpReader
	op, _ := reader.Next(answered.ops)
	o.putBacks = append(o.putBacks, fsm.PutBacks(op, answered.reply)...)
}

// endBatch makes way for the next batch. Waiters that it did not serve can now be stopped safely.
func (o *Outbox) endBatch() {
	for _, s := range o.inFlight.stopping {
		if o.parked[s.conn] == s {
			o.unpark(s, session.Stopped)
		}
	}
	o.inFlight, o.clock.stalled = nil, 0
	o.signal()
}

// Restoring reads what a snapshot says of this node: its last batch, what that took, and which
// connections wait. If that is the batch in flight, its replies are lost for good, and the
// returned function ends it. That one does not touch the machine, which may be in use by then.
func (o *Outbox) Restoring(restored *fsm.Machine) (endBatch func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	node := o.last.Node
	last := restored.Member(node).Last
	if !o.awaits(last) {
		return func() {}
	}
	// Until the batch ends no other session can park, though one of these may give up.
	var served []*Session
	for conn, s := range o.parked {
		if !restored.Waiting(node, conn) {
			served = append(served, s)
		}
	}
	putBacks := restored.LastPutBacks(node)
	return func() { o.endWithoutReplies(last, putBacks, served) }
}

func (o *Outbox) endWithoutReplies(id entry.BatchID, putBacks []entry.Ops, served []*Session) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.awaits(id) {
		return // The leader's answer came meanwhile.
	}
	o.putBacks = append(o.putBacks, putBacks...)
	for i, run := range o.inFlight.batch.Runs {
		o.cancels = append(o.cancels, entry.Cancel{Conn: run.Conn})
		if s := o.inFlight.sessions[i]; s != nil {
			s.deliver(session.Result{Ending: session.Uncertain})
		}
	}
	for _, s := range served {
		if o.parked[s.conn] == s {
			o.unpark(s, session.Uncertain)
		}
	}
	o.endBatch()
}
