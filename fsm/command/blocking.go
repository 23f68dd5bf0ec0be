package command

import (
	"cmp"

	"raftlist/fsm/keyspace"
)

// Manner is the way in which a waiter uses a value. Each has lines of its own, and snapshots store it.
type Manner uint8

// The manners.
const (
	// Taking waiters remove elements, in turn.
	Taking Manner = iota
	// InGroup waiters share out, in turn, what their consumer group has not read. They also wake when the group goes.
	InGroup
	// Following waiters read what comes after a position. They take nothing, so none holds up another.
	Following
)

// Position is a place in a value whose elements are numbered in rising order.
type Position struct{ Major, Minor uint64 }

// Compare orders positions.
func (p Position) Compare(q Position) int {
	if p.Major != q.Major {
		return cmp.Compare(p.Major, q.Major)
	}
	return cmp.Compare(p.Minor, q.Minor)
}

// Wants is what a handler waits for: at least Need elements of a Kind, at one of the keys that it Names.
type Wants struct {
	Names [][]byte
	Kind  keyspace.Kind
	Need  int
	// TimeoutMillis is 0 to wait for ever.
	TimeoutMillis int64

	Manner Manner
	// Group is that of a waiter InGroup.
	Group []byte
	// After has a Following waiter's position in each of Names.
	After []Position
	// Args, unless nil, are what the handler runs again with.
	Args [][]byte
}

// Lines are the waiters that a blocking command may have to join.
type Lines interface {
	// HeldForOlder reports whether an item's elements are due to a waiter that goes before the call.
	HeldForOlder(c *Call, item *keyspace.Item, manner Manner, group string) bool
	// Refusal is the error reply if the call cannot wait on so many keys.
	Refusal(c *Call, keys int) string
	// Touch has the waiters on a key look at its value again.
	Touch(keyspace.Key, keyspace.Kind)
	// CountOnLog counts the lines that follow a key or read it in a group.
	CountOnLog(keyspace.Key) int
	// Flush has those that wait InGroup look at every key of a database again.
	Flush(c *Call, db int)
}

// MayWait is false in a transaction or script, where a blocking command answers at once.
func (c *Call) MayWait() bool { return c.Mode == Alone }

// MustYield reports whether a blocking command has to leave a non-empty item
// to an older waiter. It then waits, even if a later key of its has elements.
func (c *Call) MustYield(item *keyspace.Item) bool {
	return c.MayWait() && c.env.Lines.HeldForOlder(c, item, Taking, "")
}

// MustYieldInGroup is MustYield for what a consumer group has not read.
func (c *Call) MustYieldInGroup(item *keyspace.Item, group []byte) bool {
	return c.MayWait() && c.env.Lines.HeldForOlder(c, item, InGroup, BorrowText(group))
}

// Wait parks the command, in place of a reply, until it can take so many elements. The handler then runs again.
func (c *Call) Wait(names [][]byte, kind keyspace.Kind, need int, timeoutMillis int64) {
	c.WaitFor(&Wants{Names: names, Kind: kind, Need: need, TimeoutMillis: timeoutMillis})
}

// WaitFor is Wait in any manner.
func (c *Call) WaitFor(wants *Wants) {
	if refusal := c.env.Lines.Refusal(c, len(wants.Names)); refusal != "" {
		c.Out.Error(refusal)
	} else {
		c.Wants = wants
	}
}

// Wake tells an item's waiters of a change that was made after Keyspace.Amend.
func (c *Call) Wake(item *keyspace.Item) {
	c.WeighWaking(item)
	c.env.Lines.Touch(item.Key, item.Value.Kind())
}

// WeighWaking counts what a change to a log makes its lines do. A trial only marks them, and they are walked once after it.
func (c *Call) WeighWaking(item *keyspace.Item) {
	const markSteps, walkSteps = 2, 64
	if lines := c.env.Lines.CountOnLog(item.Key); c.OnTrial() {
		c.Weigh(lines * markSteps)
	} else {
		c.Weigh(lines * walkSteps)
	}
}

// WakeFlushed ends the waits in the consumer groups of a database that was emptied.
func (c *Call) WakeFlushed(db int) { c.env.Lines.Flush(c, db) }
