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

// begin starts failing ops. If partlyRun, some of what the client takes for one command has run.
func (f *failure) begin(in *input, ending session.Ending, partlyRun bool) {
	ended := in.awaitQuiet()
	if !ended || f.arriving || partlyRun {
		ending = session.Uncertain
	}
	*f = failure{ending: ending, since: time.Now(), arriving: !ended}
}

// answer writes the reply to a failed op, which may be a transaction under WATCH.
func (f *failure) answer(out *reply.Writer, watched bool, notRun string) {
	switch {
	case f.ending == session.Uncertain:
		out.Error(errUncertain)
	case watched:
		out.NullArray() // A resend would run the transaction unwatched.
	default:
		out.Error(notRun)
	}
}

// advance is called when all input so far has been failed, and says how the failure ended if it is over. It gives
// up on seeing the pipeline end after a while, or a client that never pauses would not get to use the cluster again.
func (f *failure) advance(in *input, flush func()) (ending session.Ending, over bool) {
	if !f.arriving || time.Since(f.since) > in.limits.failing {
		ending, f.ending = f.ending, session.Answered
		return ending, true
	}
	// At a boundary the errors are held back, so that a client that waits for them falls quiet.
	if !in.reader.AtBoundary() {
		flush()
	}
	if f.arriving = !in.awaitQuiet(); f.arriving {
		flush()
	}
	return f.ending, false
}
