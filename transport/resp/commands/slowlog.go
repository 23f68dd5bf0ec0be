package commands

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"raftlist/transport/resp/monitor"
)

const (
	// slowLogBytes bounds the log whatever its length is set to. An entry costs slowItemBytes for itself and each argument, beside its texts.
	slowLogBytes  = 8 << 20
	slowItemBytes = 64

	// SlowArguments of a command are kept, and SlowArgumentBytes of each.
	SlowArguments, SlowArgumentBytes = 32, 128
)

var slowLimits = monitor.Limits{Arguments: SlowArguments, ArgumentBytes: SlowArgumentBytes, Bytes: SlowArguments * SlowArgumentBytes}

// slowEntry never changes once it is in the log.
type slowEntry struct {
	id            int64
	at            time.Time
	took          time.Duration
	args          []string
	address, name string
}

func (e *slowEntry) size() int {
	bytes := slowItemBytes + len(e.address) + len(e.name)
	for _, arg := range e.args {
		bytes += slowItemBytes + len(arg)
	}
	return bytes
}

// slowLog is the latest commands that took long.
type slowLog struct {
	// thresholdMicros is negative if nothing is logged.
	thresholdMicros atomic.Int64

	mu sync.Mutex
	// entries has the oldest first.
	entries           []*slowEntry
	bytes             int
	maxLength, nextID int64
}

func (l *slowLog) wants(took time.Duration) bool {
	threshold := l.thresholdMicros.Load()
	return threshold >= 0 && took.Microseconds() >= threshold
}

func (l *slowLog) add(e *slowEntry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e.id = l.nextID
	l.entries, l.bytes, l.nextID = append(l.entries, e), l.bytes+e.size(), l.nextID+1
	l.trim()
}

func (l *slowLog) setMaxLength(length int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.maxLength = length
	l.trim()
}

func (l *slowLog) trim() {
	for int64(len(l.entries)) > l.maxLength || l.bytes > slowLogBytes {
		l.bytes -= l.entries[0].size()
		l.entries[0], l.entries = nil, l.entries[1:]
	}
}

// latest returns so many entries, or all if count is negative, oldest first.
func (l *slowLog) latest(count int64) []*slowEntry {
	l.mu.Lock()
	defer l.mu.Unlock()
	if count < 0 || count > int64(len(l.entries)) {
		return slices.Clone(l.entries)
	}
	return slices.Clone(l.entries[len(l.entries)-int(count):])
}

// IsSlow reports whether a wait is worth a call of NoteSlow. It takes no lock.
func (n *Node) IsSlow(took time.Duration) bool { return n.slowLog.wants(took) || n.spikes.wants(took) }

// NoteSlow records how long the client waited for a command, whose arguments must have no password.
func (c *Call) NoteSlow(args [][]byte, took time.Duration) {
	now := time.Now()
	if c.Node.spikes.wants(took) {
		c.Node.spikes.add(spike{now.Unix(), took.Milliseconds()})
	}
	if c.Node.slowLog.wants(took) {
		e := &slowEntry{at: now, took: took, address: c.Socket.RemoteAddr().String(), name: c.Profile.Name}
		for arg := range slowLimits.Abridge(args) {
			e.args = append(e.args, string(arg))
		}
		c.Node.slowLog.add(e)
	}
}

func slowLogGet(c *Call, args [][]byte) {
	if len(args) > 3 {
		c.Out.Error(subcommandSyntaxError(args))
		return
	}
	count, ok := int64(10), true
	if len(args) == 3 {
		count, ok = parseInteger(args[2])
	}
	if !ok || count < -1 {
		c.Out.Error("ERR count should be greater than or equal to -1")
		return
	}
	entries := c.Node.slowLog.latest(count)
	c.Out.Array(len(entries))
	for _, e := range slices.Backward(entries) {
		c.Out.Array(6)
		c.Out.Int(e.id)
		c.Out.Int(e.at.Unix())
		c.Out.Int(e.took.Microseconds())
		c.Out.Array(len(e.args))
		for _, arg := range e.args {
			c.Out.BulkString(arg)
		}
		c.Out.BulkString(e.address)
		c.Out.BulkString(e.name)
	}
}

func slowLogLen(c *Call, _ [][]byte) {
	l := &c.Node.slowLog
	l.mu.Lock()
	defer l.mu.Unlock()
	c.Out.Int(int64(len(l.entries)))
}

func slowLogReset(c *Call, _ [][]byte) {
	l := &c.Node.slowLog
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries, l.bytes = nil, 0
	c.Out.OK()
}
