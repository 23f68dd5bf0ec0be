package command

import (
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
	// maxReplyBytes bounds the reply to one command or transaction.
	maxReplyBytes = 512 << 20
	// PlaceCost is charged for each key awaited or watched and each subscription, beside its name.
	PlaceCost = 400
)

// Errors shared by many commands.
const (
	ErrWrongType     = "WRONGTYPE Operation against a key holding the wrong kind of value"
	ErrSyntax        = "ERR syntax error"
	ErrNotInteger    = "ERR value is not an integer or out of range"
	ErrNoKeys        = "ERR numkeys should be greater than 0"
	ErrNoCount       = "ERR count should be greater than 0"
	ErrNotInScript   = "ERR This Redis command is not allowed from script"
	ErrReplyTooLarge = "ERR the reply would be larger than 512 MiB; ask for less at a time"
)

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

// ReplyRoom is how much the reply may still grow.
func (c *Call) ReplyRoom() int { return c.ReplyLimit - c.Out.Size() }

// ReplyFull tells a ReadOnly handler to stop writing. Dispatch then replaces its reply with an error.
func (c *Call) ReplyFull() bool { return c.Out.Size() > c.ReplyLimit }

// MeetLimit answers with the error for a limit that Redis does not have, or would not apply here. That ends a trial.
func (c *Call) MeetLimit(text string) {
	if c.Out.Error(text); c.OnTrial() {
		c.LimitMet = text
	}
}

// RefuseReply is for a reply that would pass its limit, and is not in Out.
func (c *Call) RefuseReply() {
	c.MeetLimit(ErrReplyTooLarge)
	c.ReplyLimit = 0 // Or a transaction that goes on could render and drop such a reply a million times.
}
