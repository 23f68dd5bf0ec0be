package outbox

import (
	"maps"
	"slices"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/transport/resp/session"
)

const (
	checkTicks = 3
	// These keep a check within the size of a read that skips the log, and bound the keys that the leader looks up.
	maxCheckWaiters = 1024
	maxCheckOpBytes = 256 << 10
)

// Check asks whether the keys of waiters that were taken over have nothing for them.
type Check struct {
	outbox *Outbox
	// conns has the waiters, and takeOvers the number by which each was taken over.
	conns, takeOvers []uint64
}

// ChecksDue receives when Checks has waited long enough to cover many takeovers.
func (o *Outbox) ChecksDue() <-chan struct{} { return o.polls.checkDue }

// Checks covers all takeovers that are unchecked, usually with one.
func (o *Outbox) Checks() (checks []Check) {
	o.mu.Lock()
	defer o.mu.Unlock()
	opBytes := 0
	for _, conn := range slices.Sorted(maps.Keys(o.polls.unchecked)) {
		if len(checks) == 0 || len(checks[len(checks)-1].conns) == maxCheckWaiters || opBytes >= maxCheckOpBytes {
			checks, opBytes = append(checks, Check{outbox: o}), 0
		}
		c, s := &checks[len(checks)-1], o.polls.unchecked[conn]
		c.conns, c.takeOvers = append(c.conns, conn), append(c.takeOvers, s.poll.unchecked)
		opBytes += min(len(s.ops), maxPollBytes)
	}
	return checks
}

// Ask returns the read that is to be made, linearizably.
func (c Check) Ask() entry.Ops {
	c.outbox.mu.Lock()
	defer c.outbox.mu.Unlock()
	return fsm.AskIdle(c.outbox.last.Node, c.conns)
}

// Finish takes the result of that read, which may have no reply. The waits that it does not find idle lapse.
func (c Check) Finish(result session.Result) {
	o := c.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	for i, idle := range fsm.FoundIdle(result.Replies, len(c.conns)) {
		// The read says nothing of a takeover that came after it began.
		if s := o.polls.unchecked[c.conns[i]]; s != nil && s.poll.unchecked == c.takeOvers[i] {
			if s.endCheck(); !idle {
				s.cancelWait(session.Lapsed)
			}
		}
	}
}

func (s *Session) endCheck() {
	s.poll.unchecked = 0
	delete(s.outbox.polls.unchecked, s.conn)
}
