package fsm

import (
	"math/rand/v2"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/reply"
)

// mode is the setting in which a command runs.
type mode uint8

const (
	// alone is a command by itself, the only kind that may wait.
	alone mode = iota
	inTransaction
	inScript
	// puttingBack is never refused for want of room.
	puttingBack
	// localRead runs on one node only, so it must leave no trace.
	localRead
)

// call is one run of a handler. A handler checks everything, then changes, and
// writes exactly one reply unless it waits. It copies any argument that it keeps.
type call struct {
	machine *Machine
	keys    *keyspace.Keyspace
	command *Command
	db      int
	args    [][]byte
	out     *reply.Writer
	// now is Unix time, and clock the cluster clock, in milliseconds.
	now, clock int64
	mode       mode
	client     client
	watching   bool
	// replyLimit is the size of out that the reply must not pass.
	replyLimit int
	// overdraft is how far the data may pass the memory limit.
	overdraft int64
	// steps is the work done so far.
	steps int
	// limitMet is the error for a limit of ours that the op has met, if any.
	limitMet string
	// refused is the error with which a policy refused the latest command, if one did.
	refused string
	// resumed is the waiter whose command is running again, if any.
	resumed *waiter
	// wants is set by a handler that waits.
	wants *wants
}

// key returns a name as a key that may be kept.
func (c *call) key(name []byte) keyspace.Key { return keyspace.Key{DB: c.db, Name: string(name)} }

// borrowKey is key without the copy, for lookups.
func (c *call) borrowKey(name []byte) keyspace.Key {
	return keyspace.Key{DB: c.db, Name: borrowText(name)}
}

// find returns the item at a key, or nil.
func (c *call) find(name []byte) *keyspace.Item {
	if c.weighKeyLookup(); c.mode == localRead {
		return c.keys.Peek(c.borrowKey(name), c.now)
	}
	return c.keys.Find(c.borrowKey(name), c.now)
}

// put gives a key a value and no expiry.
func (c *call) put(key keyspace.Key, value keyspace.Value) *keyspace.Item {
	c.weigh(newKeySteps)
	c.weighKeyLookup()
	return c.keys.Put(key, value)
}

// setExpiry takes 0 for none.
func (c *call) setExpiry(item *keyspace.Item, at int64) {
	if _, expiring := c.keys.Len(item.DB); at != 0 || item.ExpiresAt() != 0 {
		c.weigh(3*treeSteps(expiring) + len(item.Name)/argumentBytesPerStep)
	}
	c.keys.SetExpiry(item, at)
}

// findKind is find, but answers with an error if the key holds another kind.
func (c *call) findKind(name []byte, kind keyspace.Kind) (item *keyspace.Item, ok bool) {
	item = c.find(name)
	if item != nil && item.Value.Kind() != kind {
		c.out.Error(errWrongType)
		return nil, false
	}
	if c.command != nil && c.command.namesMembers {
		c.weighMembers(item)
	}
	return item, true
}

// fits reports whether the data may grow by bytes, and answers with an error if not. Dispatch checks
// the size of the arguments of Grows commands; handlers call this only to store more than that.
func (c *call) fits(bytes int64) bool {
	switch m := c.machine; {
	case c.mode == puttingBack || m.hasRoom(bytes):
	case c.mode == inScript && m.trial.open:
		m.trial.memory.overdraw(c.overdraft > 0)
	case !m.hasRoom(bytes - c.overdraft):
		c.meetLimit(errOutOfMemory)
		return false
	}
	return true
}

// replyFull tells a ReadOnly handler to stop writing. Dispatch then replaces its reply with an error.
func (c *call) replyFull() bool { return c.out.Size() > c.replyLimit }

// random returns the next of a sequence that depends only on the entry and on earlier draws in it.
func (c *call) random() *rand.Rand { return c.machine.random }

// flush empties a database.
func (c *call) flush(db int) {
	c.machine.watches.touchIf(func(key keyspace.Key) bool { return key.DB == db && c.keys.Peek(key, c.now) != nil })
	c.spend(len(c.machine.watches.byKey))
	c.spend(c.machine.queues.tied.Len())
	c.weigh(flushSteps + int(c.machine.watches.bytes)/copiedBytesPerStep + c.machine.queues.tied.Len()*listedSteps)
	c.keys.Flush(db)
	c.machine.queues.flush(db)
}

// mustYield reports whether a blocking command has to leave a non-empty item
// to an older waiter. It then waits, even if a later key of its has elements.
func (c *call) mustYield(item *keyspace.Item) bool {
	return c.mode == alone && c.machine.lines.heldForOlder(item, c.resumed)
}

// mayWait is false in a transaction or script, where a blocking command answers at once.
func (c *call) mayWait() bool { return c.mode == alone }

// wait parks the command, in place of a reply, until one of the keys holds at least
// need elements of kind. The handler then runs again. A timeout of 0 is for ever.
func (c *call) wait(names [][]byte, kind keyspace.Kind, need int, timeoutMillis int64) {
	switch {
	case len(names) > maxWaitKeys:
		c.out.Error("ERR a command can wait on at most 4096 keys")
	case c.resumed == nil && c.machine.lines.bytes+waiterBytes(c.args, len(names)) > maxWaiterBytes:
		c.out.Error("ERR blocked commands already hold 256 MiB; this one did not wait")
	default:
		c.wants = &wants{names, kind, need, timeoutMillis}
	}
}
