package outbox

import (
	"time"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/transport/resp/session"
)

// Finish takes an outcome from the leader or from the local apply, whichever has it first.
// It takes them only in order. Those from the leader can have gaps, and the local apply has none.
func (o *Outbox) Finish(outcome entry.Outcome) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.awaited(outcome.ID) != 0 || len(outcome.Runs) > len(o.inFlight[0].sessions) {
		return
	}
	f := o.inFlight[0]
	o.replyBytes, o.expected = 0, len(o.queue)
	for i, run := range outcome.Runs {
		o.replyBytes += len(run.Replies) + run.Tail.Len()
		if s := f.sessions[i]; s != nil {
			s.seen = outcome.ID.Seq
			o.finishRun(s, run)
		} else {
			o.finishAbandonedRun(f.batch.Runs[i], run)
		}
	}
	for _, served := range outcome.Served {
		delete(o.polls.lingering, served.Conn)
		if s := o.parked[served.Conn]; served.Cancelled() {
			if s != nil && s.isWaiting() {
				o.unpark(s, session.Lapsed)
			}
		} else if s != nil {
			delete(o.parked, s.conn)
			s.seen, s.holds = outcome.ID.Seq, served.Holds
			s.deliver(session.Result{Done: 1, Replies: served.Reply, Tail: served.Tail})
		} else if w := o.wreckage; w != nil && w.waiters[served.Conn] != nil {
			w.putBacks = append(w.putBacks, putBacks(w.waiters[served.Conn], served.Tail.Behind(served.Reply)))
		}
	}
	o.expected -= o.expected / 8 // Stragglers can take the batch after.
	o.endBatch()
}

func (o *Outbox) finishRun(s *Session, run entry.RunOutcome) {
	s.holds = run.Holds
	result := session.Result{Done: run.Done, Replies: run.Replies, Tail: run.Tail, Parked: run.Parked, Timeout: millis(run.TimeoutMillis)}
	s.light = result.Light(s.light)
	if !run.Parked {
		o.expected++
		s.deliver(result)
		return
	}
	s.ops, s.timeout = s.ops.Skip(run.Done), result.Timeout
	o.parked[s.conn] = s
	s.results <- result
}

// millis saturates at about a century, since a timeout can be longer than a Duration.
func millis(n int64) time.Duration {
	return time.Duration(min(n, int64(100*365*24*time.Hour/time.Millisecond))) * time.Millisecond
}

func (o *Outbox) finishAbandonedRun(sent entry.Run, run entry.RunOutcome) {
	w, ops, replies := o.wreck(), sent.Ops, run.Tail.Behind(run.Replies)
	for range run.Done {
		var first []byte
		first, replies = reply.Cut(replies)
		w.putBacks = append(w.putBacks, putBacks(ops, first))
		ops = ops.Skip(1)
	}
	if run.Parked {
		w.waiters[sent.Conn] = ops
		o.cancel(sent.Conn)
	}
}

// putBacks undoes the first of ops, given its reply.
func putBacks(ops entry.Ops, rendered []byte) []entry.Ops {
	var reader entry.OpReader
	op, _ := reader.Next(ops)
	return fsm.PutBacks(op, rendered)
}

// cancel ends a connection's wait in the cluster, with the next batch that is made.
func (o *Outbox) cancel(conn uint64) { o.cancels = append(o.cancels, entry.Cancel{Conn: conn}) }

// unpark ends a wait here.
func (o *Outbox) unpark(s *Session, ending session.Ending) {
	delete(o.parked, s.conn)
	s.deliver(session.Result{Ending: ending})
}
