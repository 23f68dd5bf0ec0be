package command

import (
	"raftlist/fsm/keyspace"
)

// Wants is what a handler waits for: at least Need elements of a Kind, at one of the keys that it Names.
type Wants struct {
	Names [][]byte
	Kind  keyspace.Kind
	Need  int
	// TimeoutMillis is 0 to wait for ever.
	TimeoutMillis int64
}

// Lines are the waiters that a blocking command may have to join.
type Lines interface {
	// HeldForOlder reports whether an item's elements are due to a waiter that goes before the call.
	HeldForOlder(*Call, *keyspace.Item) bool
	// Refusal is the error reply if the call cannot wait on so many keys.
	Refusal(c *Call, keys int) string
}

// MayWait is false in a transaction or script, where a blocking command answers at once.
func (c *Call) MayWait() bool { return c.Mode == Alone }

// MustYield reports whether a blocking command has to leave a non-empty item
// to an older waiter. It then waits, even if a later key of its has elements.
func (c *Call) MustYield(item *keyspace.Item) bool {
	return c.MayWait() && c.env.Lines.HeldForOlder(c, item)
}

// Wait parks the command, in place of a reply, until it can have what it wants. The handler then runs again.
func (c *Call) Wait(names [][]byte, kind keyspace.Kind, need int, timeoutMillis int64) {
	if refusal := c.env.Lines.Refusal(c, len(names)); refusal != "" {
		c.Out.Error(refusal)
	} else {
		c.Wants = &Wants{names, kind, need, timeoutMillis}
	}
}
