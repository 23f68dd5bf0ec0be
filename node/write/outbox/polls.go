package outbox

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/transport/resp/session"
)

const (
	// A waiter lingers until the second tick.
	lingerTicks = 2
	// Every batch names all that linger, so they are few.
	maxLingering = 1024
	// A session keeps a copy of a poll of up to maxPollBytes.
	maxPollBytes = 4 << 10
	// minPollTimeout leaves time for a check.
	minPollTimeout = 500 * time.Millisecond
)

// polls lets idle workers cost no entries.
//
// A wait that times out leaves its waiter in line, where it lingers. No batch serves it: each cancels it if it is wanted.
// If the connection soon sends the same op, that takes the waiter over. As the op has not run, only a Check can
// tell that its keys had nothing for it. Without that it never ends as Stopped by a timeout: it lapses, and goes through the log.
type polls struct {
	version entry.Version
	// cutOff says that the last tick found no majority.
	cutOff bool
	// lingering has the sessions whose waiters linger, and unchecked those that took one over and have no Check's word yet.
	lingering, unchecked map[uint64]*Session
	takeOvers            uint64
	checkDue             chan struct{}
}

func newPolls() polls {
	return polls{lingering: map[uint64]*Session{}, unchecked: map[uint64]*Session{}, checkDue: make(chan struct{}, 1)}
}

// poll is a session's part in that.
type poll struct {
	// op has timed out, if it is not nil, and is expected again before the tick until.
	op    entry.Ops
	until int64
	// strays says that the last op to time out did not come again in time, so the next is not worth lingering for.
	strays bool
	// unchecked is the number of a takeover that awaits a Check, or 0.
	unchecked uint64
}

// SetVersion gives a version that the cluster has reached.
func (o *Outbox) SetVersion(version entry.Version) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.polls.version = version
}

// appendCancels adds those that keep a batch from serving a waiter that lingers.
func (p *polls) appendCancels(cancels []entry.Cancel) []entry.Cancel {
	if len(p.lingering) > 0 {
		for _, conn := range slices.Sorted(maps.Keys(p.lingering)) {
			cancels = append(cancels, entry.Cancel{Conn: conn, IfWanted: true})
		}
	}
	return cancels
}

// TimeOut ends a wait, and lets its waiter linger if the op is likely to come again.
func (s *Session) TimeOut() {
	o := s.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case !s.isWaiting():
	case s.poll.unchecked != 0:
		s.cancelWait(session.Lapsed)
	case s.expectAgain() && !s.poll.strays && len(o.polls.lingering) < maxLingering:
		o.polls.lingering[s.conn] = s
		s.stop(session.Stopped)
	default:
		s.cancelWait(session.Stopped)
	}
}

// expectAgain remembers the parked op, if it is one that can take over a waiter.
func (s *Session) expectAgain() bool {
	o, op := s.outbox, s.ops[:len(s.ops)-len(s.ops.Skip(1))]
	if o.polls.version < fsm.PollsSince || s.timeout < minPollTimeout || len(op) > maxPollBytes || !fsm.CanTakeOver(op) {
		return false
	}
	s.poll.op, s.poll.until = bytes.Clone(op), o.clock.ticks+lingerTicks
	return true
}

// takeOver parks the first submitted op in place of the one that timed out, or else has that one's waiter cancelled.
func (s *Session) takeOver() bool {
	o, p := s.outbox, &s.outbox.polls
	// An op's encoding says where it ends, and has its database and protocol.
	s.poll.strays = !bytes.HasPrefix(s.ops, s.poll.op) || o.clock.ticks >= s.poll.until
	if s.poll.op = nil; s.poll.strays || p.lingering[s.conn] == nil || p.cutOff {
		s.stopLingering()
		return false
	}
	delete(p.lingering, s.conn)
	p.takeOvers++
	s.poll.unchecked, p.unchecked[s.conn], o.parked[s.conn] = p.takeOvers, s, s
	s.results <- session.Result{Parked: true, Timeout: s.timeout}
	return true
}

func (s *Session) stopLingering() {
	if o := s.outbox; o.polls.lingering[s.conn] != nil {
		delete(o.polls.lingering, s.conn)
		o.cancel(s.conn)
		o.signal()
	}
}

func (o *Outbox) tickPolls(health Health) {
	p := &o.polls
	p.cutOff = health == NoQuorum
	for _, s := range p.lingering {
		if o.clock.ticks >= s.poll.until {
			s.stopLingering()
		}
	}
	if len(p.unchecked) > 0 && o.clock.ticks%checkTicks == 0 {
		select {
		case p.checkDue <- struct{}{}:
		default:
		}
	}
}
