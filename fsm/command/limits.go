package command

import (
	"fmt"
	"math"

	"raftlist/fsm/block"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/quota"
)

// Limits on input. Connections enforce them before a command reaches the log.
const (
	MaxElementBytes = 16 << 20
	MaxCommandBytes = 32 << 20
	MaxArguments    = 1 << 20
)

// These change results, so changing one means a new version, and a place in its rules.
const (
	// The limit on the reply to one command or transaction lies between these. The
	// lower one has room for whatever one command can store, with each argument's framing.
	MinReplyBytes, maxReplyBytes = MaxCommandBytes + 20*MaxArguments, 512 << 20
	// PlaceCost is charged for each key awaited or watched and each subscription, beside its name.
	PlaceCost = 400
)

// Errors shared by many commands.
const (
	ErrWrongType   = "WRONGTYPE Operation against a key holding the wrong kind of value"
	ErrSyntax      = "ERR syntax error"
	ErrNotInteger  = "ERR value is not an integer or out of range"
	ErrNoKeys      = "ERR numkeys should be greater than 0"
	ErrNoCount     = "ERR count should be greater than 0"
	ErrNotInScript = "ERR This Redis command is not allowed from script"
)

// MemoryLimit is the limit in force.
func (c *Call) MemoryLimit() int64 { return c.env.Quota.MemoryLimit() }

// HasRoom reports whether so many more bytes stay within the memory limit.
func (c *Call) HasRoom(bytes int64) bool { return c.env.Quota.HasRoom(bytes) }

// Fits reports whether the data may grow by bytes, and answers with an error if not. Dispatch checks
// the size of the arguments of Grows commands; handlers call this only to store more than that.
func (c *Call) Fits(bytes int64) bool {
	switch {
	case c.Mode == PuttingBack || c.HasRoom(bytes):
	case c.Mode == InScript && c.OnTrial():
		c.env.Trial.Overdraw(c.Overdraft > 0)
	case !c.HasRoom(bytes - c.Overdraft):
		c.MeetLimit(quota.ErrOutOfMemory)
		return false
	}
	return true
}

// FitsDisk reports whether a list or stream may grow by so many bytes of backlog, and answers with an error if not.
// A trial goes on, and is judged by where it ends.
func (c *Call) FitsDisk(bytes int64) bool {
	q := c.env.Quota
	switch {
	case c.Mode == PuttingBack || q.HasDiskRoom(bytes) || bytes <= 0 && !q.IsDiskOverdrawn():
	case c.OnTrial():
		c.env.Trial.OverdrawDisk(c.Mode == InScript)
	default:
		c.MeetLimit(quota.ErrOutOfDisk)
		return false
	}
	return true
}

// FitsBacklog is FitsDisk for a command that Lengthens a value by about so many bytes.
func (c *Call) FitsBacklog(bytes int64) bool {
	if !c.rules.HoldsBacklog || c.env.Quota.HasDiskRoom(bytes) {
		return true
	}
	var before int64
	if item := c.Keys.Peek(c.BorrowKey(c.Args[1]), c.Now); item != nil {
		if value, ok := item.Value.(keyspace.Sealable); ok {
			before = value.SealableBytes()
		}
	}
	return c.FitsDisk(block.Backlog(before+bytes) - block.Backlog(before))
}

// HasDiskRoom reports whether so many more bytes of backlog stay within the disk limit.
func (c *Call) HasDiskRoom(bytes int64) bool { return c.env.Quota.HasDiskRoom(bytes) }

// AllowOOM gives the script under way an overdraft at the disk limit.
func (c *Call) AllowOOM() { c.env.Trial.AllowOOM() }

// NoteMove says that elements have gone from one list to another, for a trial that is judged at a limit.
func (c *Call) NoteMove() { c.env.Trial.NoteMove() }

// TakeRoom is how much memory a take may add, for a queue or group that holds so many bytes already.
// If there is any, a take gives at least one element. If there is none, it calls RefuseTake.
func (c *Call) TakeRoom(heldBytes int64) int64 {
	if !c.rules.HoldsBacklog {
		return math.MaxInt64
	}
	return c.env.Quota.TakeRoom(heldBytes)
}

// RefuseTake answers a take that has no room.
func (c *Call) RefuseTake() { c.MeetLimit(quota.ErrTakenTooMuch) }

// MaxReplyBytes bounds the reply to one op, which is rendered in memory.
func (c *Call) MaxReplyBytes() int {
	if !c.rules.HoldsBacklog {
		return maxReplyBytes
	}
	return int(min(max(c.env.Quota.SmallestMemory/8, MinReplyBytes), maxReplyBytes)) &^ (1<<20 - 1)
}

// ReplyTooLarge is the error for a reply that would pass its limit.
func (c *Call) ReplyTooLarge() string {
	return fmt.Sprintf("ERR the reply would be larger than %d MiB; ask for less at a time", c.MaxReplyBytes()>>20)
}

// ReplyRoom is how much the reply may still grow.
func (c *Call) ReplyRoom() int { return c.ReplyLimit - c.Out.Size() }

// ReplyFull tells a ReadOnly handler to stop writing. Dispatch then replaces its reply with an error.
func (c *Call) ReplyFull() bool { return c.Out.Size() > c.ReplyLimit }

// MeetLimit answers with the error for a limit that Redis does not have, or would not apply here. That ends a trial.
func (c *Call) MeetLimit(text string) {
	c.NoteRefusal(text)
	if c.Out.Error(text); c.OnTrial() {
		c.LimitMet = text
	}
}

// NoteRefusal counts an error if it says that there is no room for more data.
func (c *Call) NoteRefusal(text string) {
	if text == quota.ErrOutOfMemory || text == quota.ErrOutOfDisk || text == c.Refused {
		c.env.Refusals++
	}
}

// RefuseReply is for a reply that would pass its limit, and is not in Out.
func (c *Call) RefuseReply() {
	c.MeetLimit(c.ReplyTooLarge())
	c.ReplyLimit = 0 // Or a transaction that goes on could render and drop such a reply a million times.
}
