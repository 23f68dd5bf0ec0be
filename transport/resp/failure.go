package resp

import (
	"time"

	"raftlist/fsm/reply"
	"raftlist/transport/resp/session"
)

// Clients resend by themselves on seeing certain error codes anywhere in a text, so errUncertain names none.
const (
	errNotRun    = "CLUSTERDOWN this node cannot reach a majority of the cluster; the command did not run, and is safe to send again"
	errUncertain = "UNCERTAIN the cluster did not confirm the command in time; it may or may not have run"
)

// failure fails the rest of a pipeline along with an op. Clients resend a whole
// pipeline that starts with CLUSTERDOWN, so none of it may run, now or later.
type failure struct {
	// ending is Answered while ops are submitted as usual.
	ending session.Ending
	since  time.Time
	// arriving says that the end of the failed pipeline has not been seen.
	arriving bool
}

func (f *failure) active() bool { return f.ending != session.Answered }

func (c *connection) beginFailure(ending session.Ending) {
	ended := c.awaitQuiet()
	if !ended || c.failure.arriving || c.transaction.committed {
		ending = session.Uncertain
	}
	c.failure = failure{ending: ending, since: time.Now(), arriving: !ended}
}

// failNext answers the round's next op without submitting it.
func (c *connection) failNext() {
	s := c.round.next()
	s.command.stats.rejected.Add(1)
	if s.command.Name == "watch" && c.watch == watching {
		c.watch = watchFailed
	}
	c.answerWith(func(out *reply.Writer) {
		switch {
		case c.failure.ending == session.Uncertain:
			out.Error(errUncertain)
		case s.watched:
			out.NullArray() // A resend would run the transaction unwatched.
		default:
			out.Error(errNotRun)
		}
	})
}

// advanceFailure is called when all input so far has been failed. It gives up on seeing the pipeline
// end after a while, or a client that never pauses would not get to use the cluster again.
func (c *connection) advanceFailure() {
	f := &c.failure
	if !f.arriving || time.Since(f.since) > c.limits.failing {
		c.inputEnded = c.inputEnded || f.ending == session.NotRun && c.server.referrals.turnAway()
		f.ending = session.Answered
		if c.transaction.open {
			c.transaction.abort()
		}
		return
	}
	// At a boundary the errors are held back, so that a client that waits for them falls quiet.
	if !c.input.AtBoundary() {
		c.flush()
	}
	if f.arriving = !c.awaitQuiet(); f.arriving {
		c.flush()
	}
}

// awaitQuiet buffers input until that pauses between commands, and reports whether it did within the limits.
func (c *connection) awaitQuiet() bool {
	end, room := time.Now().Add(c.limits.quietWait), c.input.Buffered()+c.limits.CommandBytes
	for time.Now().Before(end) && c.input.Buffered() < room {
		if c.read(time.Now().Add(c.limits.quiet)) {
			continue
		}
		// On a busy machine a deadline can pass before the read has even looked.
		if c.inputEnded || c.socket.silent() && c.input.AtBoundary() {
			return true
		}
	}
	return false
}
