package resp

import (
	"syscall"
	"time"

	"raftlist/fsm/command"
	"raftlist/transport/resp/frame"
)

const (
	maxConnections = 20_000
	// reservedFiles are kept from clients, so that storage and peers never lack a descriptor.
	reservedFiles = 256

	// roundBytes of ops, or of replies waiting behind them, end a round.
	roundBytes = 1 << 20
	// smallBytes of buffers are kept for as long as the connection lasts.
	smallBytes = 32 << 10
	// unauthenticatedBytes of replies stop the reading from a client that has yet to authenticate.
	unauthenticatedBytes = 4 << 10
)

// limits are what one connection may ask of the node.
type limits struct {
	frame.Limits
	// unsentBytes of replies stop the reading of commands.
	unsentBytes int
	// admission is how long a client has for the TLS handshake and for authenticating.
	admission time.Duration
	// catchUp is how long an unsubscribe waits for this node to deliver the messages ahead of it.
	catchUp time.Duration
	// stall is how long a client may take none of its replies.
	stall time.Duration
	// keepLarge is how long larger buffers are kept for reuse.
	keepLarge time.Duration
	// A pipeline has ended once its connection has been silent for quiet. That is awaited for
	// at most quietWait at a time, and a pipeline that never ends fails for at most failing.
	quiet, quietWait, failing time.Duration
}

func defaultLimits() limits {
	return limits{
		ElementBytes: command.MaxElementBytes,
		CommandBytes: command.MaxCommandBytes,
		Arguments:    command.MaxArguments,
		LineBytes:    64 << 10,
		unsentBytes:  64 << 20,
		stall:        time.Minute,
		keepLarge:    time.Second,
		quiet:        20 * time.Millisecond,
		quietWait:    500 * time.Millisecond,
		failing:      5 * time.Second,
		catchUp:      10 * time.Second,
		admission:    10 * time.Second,
	}
}

func connectionLimit() int {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return maxConnections
	}
	return connectionsWithin(files.Cur)
}

func connectionsWithin(files uint64) int {
	return int(min(maxConnections, files-min(reservedFiles, files/2)))
}
