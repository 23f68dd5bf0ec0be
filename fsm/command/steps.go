package command

import (
	"math/bits"

	"raftlist/fsm/glob"
)

// Rules say how a version counts work.
type Rules struct {
	// WeighsAllWork says that a step is a bounded amount of work, whatever the command and the lengths.
	WeighsAllWork bool
	// OpSteps bounds the work of a transaction or script, before the limit factor. TooMuchWork is the error for that.
	OpSteps     int
	TooMuchWork string
	// SteersQueues says that lists have ages and totals and can be paused, and that the queue commands have the options and fields for that.
	SteersQueues bool
	// PagesLongMembers says that a scan of a small value heeds COUNT if a member is long.
	PagesLongMembers bool
	// HoldsBacklog says that the data may be far larger than memory. Then the disk has a limit, and takes and replies follow the memory.
	HoldsBacklog bool
}

// PagesLongMembers gives the rule of that name.
func (c *Call) PagesLongMembers() bool { return c.rules.PagesLongMembers }

// What work weighs, in steps of at most about 8 ns. BenchmarkStep times each command's worst input
// against these. They change results, so changing one means a new entry.Version.
const (
	commandSteps  = 16
	ArgumentSteps = 3
	// An argument may be hashed, copied and compared several times.
	ArgumentBytesPerStep = 8
	CopiedBytesPerStep   = 16
	HashedBytesPerStep   = 32
	BytesPerStep         = 64
	// ListedSteps is for each key, member or lease that is passed in order.
	ListedSteps = 16
	NewKeySteps = 48
)

// Spend counts work that grows with the data.
func (c *Call) Spend(steps int) { c.Steps += steps }

// Weigh is Spend for work that only the versions which weigh all work count.
func (c *Call) Weigh(steps int) {
	if c.rules.WeighsAllWork {
		c.Steps += steps
	}
}

// WeighChange is Weigh for a change that takes as long again to undo.
func (c *Call) WeighChange(steps int) {
	if c.Weigh(steps); c.OnTrial() {
		c.Weigh(steps)
	}
}

// Estimate is Spend for the versions that do not weigh all work, where it stands in for a Weigh.
func (c *Call) Estimate(steps int) {
	if !c.rules.WeighsAllWork {
		c.Steps += steps
	}
}

// StepsLeft is how much more work the op may do.
func (c *Call) StepsLeft() int { return c.rules.OpSteps*c.env.Quota.LimitFactor - c.Steps }

// Afford counts work that is yet to be done, or answers with an error if the op has not that many steps left.
func (c *Call) Afford(steps int) bool {
	if steps > c.StepsLeft() {
		c.MeetLimit(c.rules.TooMuchWork)
		return false
	}
	c.Spend(steps)
	return true
}

// WeighCommand counts what every command does: reading its arguments, replying, and logging its changes.
func (c *Call) WeighCommand(repliedBytes int) {
	log := c.UndoLog()
	c.Weigh(int(ArgumentBytes(c.Args))/ArgumentBytesPerStep + log.Steps)
	log.Steps = 0
	if c.Mode != InScript { // A script counts these by itself.
		c.Weigh(commandSteps + len(c.Args)*ArgumentSteps + repliedBytes/CopiedBytesPerStep)
	}
}

// LookupSteps is the work of finding one of so many keys or members. It rises as they outgrow the processor's caches.
func LookupSteps(count int) int { return 4 + 7*max(bits.Len(uint(count))-12, 0) }

// TreeSteps is the work of finding a place in a tree of so many items.
func TreeSteps(count int) int { return 2*bits.Len(uint(count)) + 2*LookupSteps(count) }

// Matcher returns one that gives up when the op has no steps left.
func (c *Call) Matcher(pattern string) *glob.Matcher {
	matcher := glob.New(pattern)
	if c.rules.WeighsAllWork {
		matcher.Limit(c.StepsLeft())
	}
	return matcher
}

// MatchedAll counts the matcher's work, and answers with an error if it gave up.
func (c *Call) MatchedAll(matcher *glob.Matcher) bool {
	switch c.Spend(matcher.Steps()); {
	case matcher.PassedLimit():
		c.MeetLimit(c.rules.TooMuchWork)
	case matcher.GaveUp():
		c.MeetLimit("ERR the pattern takes too long to match; use a shorter one")
	}
	return !matcher.GaveUp()
}

// SortSteps is the work of sorting so many items, whose texts have so many bytes in all. It does not depend on how Go sorts.
func SortSteps(count, textBytes int) int {
	return bits.Len(uint(count)) * (count*(4+LookupSteps(count)/16) + textBytes/BytesPerStep)
}
