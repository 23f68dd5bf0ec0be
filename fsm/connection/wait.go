package connection

import (
	"math"

	"raftlist/fsm/command"
	"raftlist/fsm/reply"
)

// CopiesHandler answers WAIT or WAITAOF at a Unix time, given how many replicas have every acknowledged write on disk.
// Neither command waits: a write is acknowledged only once a majority has synced it, and more is never promised.
type CopiesHandler func(out *reply.Writer, args [][]byte, nowMillis int64, replicas int)

// inScript counts no replicas, since the machine does not know which members vote.
func inScript(handler CopiesHandler) func(*command.Call) {
	return func(c *command.Call) { handler(c.Out, c.Args, c.Now, 0) }
}

// Wait is a CopiesHandler.
func Wait(out *reply.Writer, args [][]byte, nowMillis int64, replicas int) {
	if _, ok := command.ParseInt(args[1]); !ok {
		out.Error(command.ErrNotInteger)
	} else if checkTimeout(out, args[2], nowMillis) {
		out.Int(int64(replicas))
	}
}

// WaitAOF is a CopiesHandler. The local disk is the leader's, which is among those that a commit waits for.
func WaitAOF(out *reply.Writer, args [][]byte, nowMillis int64, replicas int) {
	local, localOK := command.ParseInt(args[1])
	wanted, wantedOK := command.ParseInt(args[2])
	switch {
	case !localOK:
		out.Error(command.ErrNotInteger)
	case local < 0 || local > 1:
		out.Error("ERR value is out of range, value must between 0 and 1")
	case !wantedOK || wanted < 0:
		out.Error("ERR value is out of range, must be positive")
	case checkTimeout(out, args[3], nowMillis):
		out.Array(2)
		out.Int(1)
		out.Int(int64(replicas))
	}
}

// checkTimeout answers with an error unless an argument is a time to wait in milliseconds.
func checkTimeout(out *reply.Writer, arg []byte, nowMillis int64) bool {
	switch millis, ok := command.ParseInt(arg); {
	case !ok:
		out.Error("ERR timeout is not an integer or out of range")
	case millis < 0:
		out.Error("ERR timeout is negative")
	case millis > math.MaxInt64-max(nowMillis, 0):
		out.Error("ERR timeout is out of range")
	default:
		return true
	}
	return false
}
