package check

import (
	"fmt"
	"time"
)

// Call is one operation as its client saw it.
type Call struct {
	Op         Op
	Node       int
	Conn       string        // unique to a connection
	Start, End time.Duration // since the run began
	Ending     Ending
	Reply      reply
	// MayLose says of an unknown outcome that nobody may be left to put back what it took.
	MayLose bool
}

func (c Call) String() string {
	outcome := c.Reply.String()
	switch c.Ending {
	case NotRun:
		outcome = "CLUSTERDOWN"
	case Unknown:
		outcome = "unknown"
	}
	return fmt.Sprintf("%.4f-%.4fs node%d client %s: %s -> %s", c.Start.Seconds(), c.End.Seconds(), c.Node+1, c.Conn, c.Op, outcome)
}

// History is every call on a few keys that start empty and that no other call touches.
// A connection's calls are in the order sent. The last call began after all others, and read all the keys in a Transaction.
type History []Call
