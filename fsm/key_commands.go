package fsm

import (
	"strconv"

	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
)

var everyKey = Keys{First: 1, Last: -1, Step: 1}

var keyCommands = append([]*Command{
	{Name: "del", Arity: -2, Flags: Write, Keys: everyKey, Group: "generic", run: deleteKeys,
		Syntax: "key [key ...]", Summary: "Removes keys and counts those that existed."},
	{Name: "unlink", Arity: -2, Flags: Write | Fast, Keys: everyKey, Group: "generic", run: deleteKeys,
		Syntax: "key [key ...]", Summary: "Does the same as DEL."},
	{Name: "exists", Arity: -2, Flags: ReadOnly | Fast, Keys: everyKey, Group: "generic", run: countExisting,
		Syntax: "key [key ...]", Summary: "Counts the keys that exist, each as often as it is named."},
	{Name: "type", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Group: "generic", run: typeOfKey,
		Syntax: "key", Summary: "Names the type of a key's value, or says none."},
	{Name: "rename", Arity: 3, Flags: Write, Keys: Keys{First: 1, Last: 2, Step: 1}, Group: "generic", run: renameKey,
		Syntax: "key newkey", Summary: "Moves a value and its expiry to another key, replacing what was there."},
	{Name: "renamenx", Arity: 3, Flags: Write | Fast, Keys: Keys{First: 1, Last: 2, Step: 1}, Group: "generic", run: renameKeyIfFree,
		Syntax: "key newkey", Summary: "Moves a value and its expiry to another key, unless that key exists."},
	{Name: "keys", Arity: 2, Flags: ReadOnly, Group: "generic", run: matchingKeys,
		Syntax: "pattern", Summary: "Lists every key that matches a glob pattern."},
	{Name: "scan", Arity: -2, Flags: ReadOnly, Group: "generic", run: scanKeys,
		Syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type]", Summary: "Lists keys a few at a time. A cursor is good on every node."},
	{Name: "dbsize", Arity: 1, Flags: ReadOnly | Fast, Group: "server", run: countKeys,
		Summary: "Counts the keys in the selected database."},
	{Name: "flushdb", Arity: -1, Flags: Write, Group: "server", run: flushDatabase,
		Syntax: "[ASYNC | SYNC]", Summary: "Removes every key from the selected database."},
	{Name: "flushall", Arity: -1, Flags: Write, Group: "server", run: flushEveryDatabase,
		Syntax: "[ASYNC | SYNC]", Summary: "Removes every key from every database."},
	{Name: "time", Arity: 1, Flags: Fast, Group: "server", run: tellTime,
		Summary: "Gives the leader's Unix time as seconds and microseconds, exact to a millisecond."},
}, expiryCommands...)

func deleteKeys(c *call) {
	var deleted int64
	for _, name := range c.args[1:] {
		if item := c.find(name); item != nil {
			c.keys.Delete(item.Key)
			deleted++
		} else {
			c.machine.queues.drop(c.borrowKey(name))
		}
	}
	c.out.Int(deleted)
}

func countExisting(c *call) {
	var existing int64
	for _, name := range c.args[1:] {
		if c.find(name) != nil {
			existing++
		}
	}
	c.out.Int(existing)
}

func typeOfKey(c *call) {
	var kind keyspace.Kind
	if item := c.find(c.args[1]); item != nil {
		kind = item.Value.Kind()
	}
	c.out.Status(kind.String())
}

func renameKey(c *call) {
	if item := c.renameSource(); item != nil {
		if name := string(c.args[2]); name != item.Name {
			c.rename(item, name)
		}
		c.out.OK()
	}
}

func renameKeyIfFree(c *call) {
	if item := c.renameSource(); item != nil {
		free := c.find(c.args[2]) == nil
		if free {
			c.rename(item, string(c.args[2]))
		}
		c.out.Bool(free)
	}
}

func (c *call) rename(item *keyspace.Item, name string) {
	c.find([]byte(name)) // If that key has expired, its leases go now and not with the new value.
	c.unclaimAll(item.Key)
	c.unclaimAll(keyspace.Key{DB: item.DB, Name: name})
	_, expiring := c.keys.Len(item.DB)
	c.weigh(2*newKeySteps + 3*treeSteps(expiring) + (len(item.Name)+len(name))/argumentBytesPerStep)
	c.keys.Rename(item, name)
}

func (c *call) renameSource() *keyspace.Item {
	item := c.find(c.args[1])
	if item == nil {
		c.out.Error("ERR no such key")
	}
	return item
}

func countKeys(c *call) {
	keys, _ := c.keys.Len(c.db)
	c.out.Int(int64(keys))
}

func flushDatabase(c *call) { c.flushRange(c.db, c.db+1) }

func flushEveryDatabase(c *call) { c.flushRange(0, entry.Databases) }

// flushRange treats both options alike: the garbage collector always frees in the background.
func (c *call) flushRange(first, end int) {
	if len(c.args) > 2 || len(c.args) == 2 && !isWord(c.args[1], "sync") && !isWord(c.args[1], "async") {
		c.out.Error(errSyntax)
		return
	}
	for db := first; db < end; db++ {
		c.flush(db)
	}
	c.out.OK()
}

func tellTime(c *call) {
	c.out.Array(2)
	c.out.BulkString(strconv.FormatInt(c.now/1000, 10))
	c.out.BulkString(strconv.FormatInt(c.now%1000*1000, 10))
}
