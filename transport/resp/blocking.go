package resp

import (
	"time"

	"raftlist/fsm/reply"
	"raftlist/transport/resp/session"
)

// hangUpPoll is how often a parked connection that can buffer no more input looks for a disconnect.
const hangUpPoll = 50 * time.Millisecond

// interruption is why a wait was stopped.
type interruption uint8

const (
	notInterrupted interruption = iota
	byTimeout
	byUnblock
	byUnblockError
	byHangUp
	byShutdown
)

// wait is a connection's time in line.
type wait struct {
	interruptions chan interruption
	over          chan struct{}
	// stoppedBy, valid once the wait is over, is what ended it unserved.
	stoppedBy interruption
}

// interrupt asks for the wait to end, and reports whether it is the first to.
func (w *wait) interrupt(why interruption) bool {
	select {
	case w.interruptions <- why:
		return true
	default:
		return false
	}
}

// park waits until the round's next op is served or stopped, and answers it.
func (c *connection) park(submitted time.Time, timeout time.Duration) {
	w := &wait{interruptions: make(chan interruption, 1), over: make(chan struct{})}
	command := c.round.next().command
	c.last = command
	c.placeOwnReplies(c.round.next().after)
	c.send()
	if c.footprint() > smallBytes {
		c.shrink()
	}
	besideInput := c.besideInput()
	c.server.allowance.lower(&c.claim, c.wanted())
	c.publish()
	c.wait.Store(w)

	watched := make(chan struct{})
	c.socket.setDeadline(time.Time{})
	go func() {
		defer close(watched)
		if c.closedWhile(w, besideInput) {
			w.interrupt(byHangUp)
		}
	}()
	result, why := c.awaitTurn(w, submitted, timeout)
	if result.Ending == session.Stopped {
		w.stoppedBy = why
	}
	c.wait.Store(nil)
	close(w.over)

	switch w.stoppedBy {
	case notInterrupted:
		c.deliver(result, 0)
	case byTimeout, byUnblock:
		command.stats.record(0, nil)
		c.answerWith(command.TimedOut)
	case byUnblockError:
		command.stats.record(0, []byte("-"))
		c.answerWith(func(out *reply.Writer) { out.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK") })
	}
	c.socket.interruptRead()
	<-watched

	moreToRun := c.round.answered < len(c.round.slots) || c.input.Buffered() > 0
	switch {
	case why == byHangUp || why == byShutdown || moreToRun && c.socket.PeerGone():
		c.closing = true
	case result.Ending == session.NotRun || result.Ending == session.Uncertain:
		c.beginFailure(result.Ending)
	}
}

func (c *connection) awaitTurn(w *wait, submitted time.Time, timeout time.Duration) (result session.Result, why interruption) {
	var expired <-chan time.Time
	if timeout > 0 {
		timer := time.NewTimer(timeout - time.Since(submitted))
		defer timer.Stop()
		expired = timer.C
	}
	select {
	case result = <-c.session.Results():
		return result, notInterrupted
	case why = <-w.interruptions:
	case <-expired:
		why = byTimeout
	case <-c.server.stopping.Done():
		why = byShutdown
	}
	c.session.StopWaiting()
	return <-c.session.Results(), why
}

// closedWhile reports whether the client goes before a wait is over. It has the input to
// itself meanwhile, and reads on because a disconnect can be stuck behind unread commands.
func (c *connection) closedWhile(w *wait, besideInput int) bool {
	defer c.pace.holding.Store(0)
	for room := true; room; {
		room = c.input.Buffered() < c.limits.CommandBytes && c.tryClaim(claimFor(besideInput+c.input.Demand()))
		if c.pace.holding.Store(int64(c.claim.bytes)); room {
			if err := c.fill(); err != nil {
				return !timedOut(err)
			}
		}
	}
	for !c.socket.PeerGone() {
		select {
		case <-w.over:
			return false
		case <-time.After(hangUpPoll):
		}
	}
	return true
}

// unblock ends the connection's wait from another goroutine, and reports whether it did.
func (c *connection) unblock(why interruption) bool {
	w := c.wait.Load()
	if w == nil || !w.interrupt(why) {
		return false
	}
	<-w.over
	return w.stoppedBy == why
}
