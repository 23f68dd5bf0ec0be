package outbox

import (
	"time"

	"raftlist/fsm/entry"
	"raftlist/transport/resp/session"
)

// Session is one connection's use of the outbox. See session.Session for its methods.
type Session struct {
	outbox  *Outbox
	conn    uint64
	results chan session.Result

	// The outbox's lock guards the rest.
	ops      entry.Ops
	deadline deadline
	// stopping is how a wait will end unless a batch in flight serves it, or Answered while it goes on.
	stopping session.Ending
	// timeout is that of the last op that was parked.
	timeout time.Duration
	poll    poll
	// seen is the last batch whose outcome the session got.
	seen uint64
	// opened is the last batch whose outcome any session had got when this one began.
	opened uint64
	// holds says that the machine may keep something for the connection until it closes.
	holds bool
	// unsettled says that something of the session's may still be on its way to the log.
	unsettled bool
	// light says that its last replies were small.
	light bool
}

// Open starts a session.
func (o *Outbox) Open(conn uint64) *Session {
	o.mu.Lock()
	defer o.mu.Unlock()
	return &Session{outbox: o, conn: conn, results: make(chan session.Result, 2), opened: o.last.Seq - uint64(len(o.inFlight))}
}

// Submit queues ops for the next batch.
func (s *Session) Submit(ops entry.Ops) {
	o := s.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	if s.ops, s.deadline = ops, o.clock.deadline(); s.poll.op != nil && s.takeOver() {
		return
	}
	if o.queue = append(o.queue, s); len(o.queue) == 1 || len(o.queue) >= o.expected {
		o.signal()
	}
}

// Results returns the results of Submit.
func (s *Session) Results() <-chan session.Result { return s.results }

// deliver gives the last result of a Submit.
func (s *Session) deliver(result session.Result) {
	if s.poll.unchecked != 0 {
		s.endCheck()
	}
	if result.Ending == session.Uncertain {
		s.holds = true
		s.stopLingering()
	}
	s.ops, s.stopping = nil, session.Answered
	if result.Ending != session.NotRun {
		s.unsettled = result.Ending != session.Answered
	}
	s.results <- result
}

// Settled reports whether a read that passes the log by would still come after all that the
// session has sent. Call it only between results, when nothing else uses the session.
func (s *Session) Settled() bool { return !s.unsettled }

// StopWaiting ends a wait, and has its cancel sent.
func (s *Session) StopWaiting() {
	o := s.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	s.cancelWait(session.Stopped)
}

func (s *Session) cancelWait(ending session.Ending) {
	if o := s.outbox; s.isWaiting() {
		o.cancel(s.conn)
		s.stop(ending)
		o.signal()
	}
}

// stop ends a wait that no batch made from now on will serve. If none is in flight
// it does so at once. Otherwise it has to see what those batches did.
func (s *Session) stop(ending session.Ending) {
	if o := s.outbox; len(o.inFlight) == 0 {
		o.unpark(s, ending)
	} else {
		newest := o.inFlight[len(o.inFlight)-1]
		s.stopping, newest.stopping = ending, append(newest.stopping, stoppingWaiter{s, o.clock.deadline()})
	}
}

func (s *Session) isWaiting() bool { return s.isParked() && s.stopping == session.Answered }

func (s *Session) isParked() bool { return s.outbox.parked[s.conn] == s }

// PutBack undoes a pop with the next batch.
func (s *Session) PutBack(ops entry.Ops, rendered []byte) {
	o := s.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	o.putBacks = append(o.putBacks, putBacks(ops, rendered)...)
	o.signal()
}

// CaughtUp reports whether a state in which this node's last batch is applied
// holds everything from before this start and all that the session has seen.
func (s *Session) CaughtUp(applied entry.BatchID) bool {
	o := s.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	return applied.Boot == o.last.Boot && applied.Seq >= s.seen
}

// Follows reports whether that state also holds all that the node had answered before the session began.
func (s *Session) Follows(applied entry.BatchID) bool { return applied.Seq >= s.opened }

// Close releases what the machine holds for the connection.
func (s *Session) Close() {
	o := s.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	if s.stopLingering(); s.holds {
		o.cancels = append(o.cancels, entry.Cancel{Conn: s.conn, Closed: true})
		o.signal()
	}
}
