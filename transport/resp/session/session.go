// Package session is the contract between a client's connection and its node: ops go in, and results come out.
package session

import (
	"time"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// lightBytes of replies are no longer small.
const lightBytes = 64 << 10

// Session carries one connection's ops to the state machine. One goroutine uses it.
type Session interface {
	// Submit sends ops on their way and does not block. One Result follows, and a second if the first
	// is Parked. Until then the caller submits nothing and leaves ops unchanged; then it may reuse them.
	Submit(ops entry.Ops)
	// Results has room for all that can be pending.
	Results() <-chan Result
	// StopWaiting ends a parked op soon. Its Result says whether it was served first.
	StopWaiting()
	// TimeOut is StopWaiting for an op whose time is up, and which the client may well send again.
	TimeOut()
	// Query answers leading read-only ops as Submit would, but without the log, as a
	// Result that is never Parked. It answers none whenever that cannot be done quickly.
	Query(ops entry.Ops) Result
	// ReadLocally answers leading read-only ops from this node's state, as a Result that is never
	// Parked. It answers none while that state is older than what the session has already seen.
	ReadLocally(ops entry.Ops) Result
	// PutBack undoes the first of ops if it is a pop, given its reply, which cannot be delivered.
	PutBack(ops entry.Ops, rendered []byte)
	// Close ends the session, for which no Result may be pending, and releases its watches.
	Close()
}

// Ending says why a Result has no replies.
type Ending uint8

// The endings.
const (
	// Answered is a Result that did not fail.
	Answered Ending = iota
	// Stopped is a parked op that StopWaiting or TimeOut ended. It took nothing.
	Stopped
	// Lapsed is a parked op that took nothing, and is to be submitted again even if its time is up.
	Lapsed
	// NotRun says that none of the ops ran or ever will.
	NotRun
	// Uncertain says that any of the ops may have run, or may still.
	Uncertain
)

// Result says how far submitted ops got. If it is Answered, ops past those done
// or parked did not run and are to be submitted again; Done may be 0.
type Result struct {
	Ending Ending
	// Done is the number of ops that Replies answers.
	Done    int
	Replies []byte
	// Tail has the rest of the last reply, if that is very large.
	Tail reply.Tail
	// Parked says that the next op waits in line. The caller calls TimeOut once
	// Timeout has passed since it submitted the op, unless Timeout is 0.
	Parked  bool
	Timeout time.Duration
}

// Size is the length of the replies.
func (r Result) Size() int { return len(r.Replies) + r.Tail.Len() }

// Light reports whether the replies are small, or repeats an earlier finding if there are none.
// When replies take much memory, the connections that last had small ones go first.
func (r Result) Light(earlier bool) bool {
	return r.Size() < lightBytes && (r.Done > 0 || earlier)
}
