// Package keys has the commands that work on keys of any type, and on whole databases.
package keys

import (
	"strconv"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
)

// Module returns the commands.
func Module(parts Parts) command.Module {
	k := handlers{parts}
	return command.Module{Rows: []*command.Row{
		{Name: "del", Arity: -2, Flags: command.Write, Keys: command.EveryKey, Group: "generic", Run: k.deleteKeys,
			Syntax: "key [key ...]", Summary: "Removes keys and counts those that existed."},
		{Name: "unlink", Arity: -2, Flags: command.Write | command.Fast, Keys: command.EveryKey, Group: "generic", Run: k.deleteKeys,
			Syntax: "key [key ...]", Summary: "Does the same as DEL."},
		{Name: "exists", Arity: -2, Flags: command.ReadOnly | command.Fast, Keys: command.EveryKey, Group: "generic", Run: countExisting,
			Syntax: "key [key ...]", Summary: "Counts the keys that exist, each as often as it is named."},
		{Name: "touch", Arity: -2, Flags: command.ReadOnly | command.Fast, Keys: command.EveryKey, Group: "generic", Since: 2, Run: countExisting,
			Syntax: "key [key ...]", Summary: "Does the same as EXISTS."},
		{Name: "type", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "generic", Run: typeOfKey,
			Syntax: "key", Summary: "Names the type of a key's value, or says none."},
		{Name: "rename", Arity: 3, Flags: command.Write, Keys: command.TwoKeys, Group: "generic", Run: k.renameKey,
			Syntax: "key newkey", Summary: "Moves a value and its expiry to another key, replacing what was there."},
		{Name: "renamenx", Arity: 3, Flags: command.Write | command.Fast, Keys: command.TwoKeys, Group: "generic", Run: k.renameKeyIfFree,
			Syntax: "key newkey", Summary: "Moves a value and its expiry to another key, unless that key exists."},
		{Name: "copy", Arity: -3, Flags: command.Write | command.Grows, Keys: command.TwoKeys, Group: "generic", Since: 2, Run: k.copyKey,
			Syntax: "source destination [DB database] [REPLACE]", Summary: "Copies a value and its expiry to another key, unless that exists and REPLACE is not given."},
		{Name: "move", Arity: 3, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "generic", Since: 2, Run: k.moveKey,
			Syntax: "key database", Summary: "Moves a value and its expiry to another database, unless the key exists there."},
		{Name: "sort", Arity: -2, Flags: command.Write | command.Grows, Keys: command.Keys{First: 1, Last: 1, Step: 1, Locate: sortKeys}, Group: "generic", Since: 2, Run: k.sort,
			Syntax: sortSyntax + " [STORE destination]", Summary: "Sorts the elements of a list, set or sorted set, and gives them or stores them as a list."},
		{Name: "sort_ro", Arity: -2, Flags: command.ReadOnly, Keys: command.OneKey, Group: "generic", Since: 2, Run: k.sort,
			Syntax: sortSyntax, Summary: "SORT without STORE."},
		{Name: "object", Arity: -2, Group: "generic", Since: 2, Summary: "Describes a value in Redis's terms.", Subcommands: []*command.Row{
			objectRow("encoding", tellEncoding, "Names the encoding that Redis gives a new value of this type and size. It says nothing of how raftlist stores it."),
			objectRow("refcount", tellInteger(1), "Gives 1, since no two keys share a value."),
			objectRow("idletime", tellInteger(0), "Gives 0, since reads leave no trace."),
			objectRow("freq", refuseFrequency, "Is refused, as in a Redis that evicts nothing."),
			command.HelpRow("object", "generic"),
		}},
		{Name: "randomkey", Arity: 1, Flags: command.ReadOnly, Group: "generic", Since: 2, Run: randomKey,
			Summary: "Names a key of the selected database at random."},
		{Name: "keys", Arity: 2, Flags: command.ReadOnly, Group: "generic", Run: matchingKeys,
			Syntax: "pattern", Summary: "Lists every key that matches a glob pattern."},
		{Name: "scan", Arity: -2, Flags: command.ReadOnly, Group: "generic", Run: scanKeys,
			Syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type]", Summary: "Lists keys a few at a time. A cursor is good on every node."},
		{Name: "dbsize", Arity: 1, Flags: command.ReadOnly | command.Fast, Group: "server", Run: countKeys,
			Summary: "Counts the keys in the selected database."},
		{Name: "flushdb", Arity: -1, Flags: command.Write, Group: "server", Run: k.flushDatabase,
			Syntax: "[ASYNC | SYNC]", Summary: "Removes every key from the selected database."},
		{Name: "flushall", Arity: -1, Flags: command.Write, Group: "server", Run: k.flushEveryDatabase,
			Syntax: "[ASYNC | SYNC]", Summary: "Removes every key from every database."},
		{Name: "swapdb", Arity: 3, Flags: command.Write | command.Fast, Group: "server", Since: 2, Run: k.swapDatabases,
			Syntax: "database other-database", Summary: "Exchanges the keys of two databases."},
		{Name: "memory", Arity: -2, Group: "server", Since: 2, Summary: "Tells how much memory a key takes.", Subcommands: []*command.Row{
			{Name: "memory|usage", Arity: -3, Flags: command.ReadOnly, Keys: keyAfterSubcommand, Group: "server", Run: k.memoryUsage,
				Syntax: "key [SAMPLES count]", Summary: "Gives the size of a key, in memory and on disk, with its leases and delayed elements. It needs no samples."},
			command.HelpRow("memory", "server"),
		}},
		{Name: "time", Arity: 1, Flags: command.Fast, Group: "server", Run: tellTime,
			Summary: "Gives the leader's Unix time as seconds and microseconds, exact to a millisecond."},
	}}
}

func (k handlers) deleteKeys(c *command.Call) {
	var deleted int64
	for _, name := range c.Args[1:] {
		if item := c.Find(name); item != nil {
			c.Keys.Delete(item.Key)
			deleted++
		} else {
			k.Queues.Drop(c.BorrowKey(name))
		}
	}
	c.Out.Int(deleted)
}

func countExisting(c *command.Call) {
	var existing int64
	for _, name := range c.Args[1:] {
		if c.Find(name) != nil {
			existing++
		}
	}
	c.Out.Int(existing)
}

func typeOfKey(c *command.Call) {
	name := "none"
	if item := c.Find(c.Args[1]); item != nil {
		name = item.Value.TypeName()
	}
	c.Out.Status(name)
}

func (k handlers) renameKey(c *command.Call) {
	if item := renameSource(c); item != nil {
		if key := c.Key(c.Args[2]); key != item.Key {
			k.rename(c, item, key)
		}
		c.Out.OK()
	}
}

func (k handlers) renameKeyIfFree(c *command.Call) {
	if item := renameSource(c); item != nil {
		free := c.Find(c.Args[2]) == nil
		if free {
			k.rename(c, item, c.Key(c.Args[2]))
		}
		c.Out.Bool(free)
	}
}

func (k handlers) rename(c *command.Call, item *keyspace.Item, key keyspace.Key) {
	c.FindKey(key) // If that key has expired, its leases go now and not with the new value.
	k.Queues.Detach(c, item.Key)
	k.Queues.Detach(c, key)
	_, expiring := c.Keys.Len(item.DB)
	_, expiringThere := c.Keys.Len(key.DB)
	c.Weigh(2*command.NewKeySteps + 3*command.TreeSteps(max(expiring, expiringThere)) + (len(item.Name)+len(key.Name))/command.ArgumentBytesPerStep)
	c.Keys.Rename(item, key)
}

func renameSource(c *command.Call) *keyspace.Item {
	item := c.Find(c.Args[1])
	if item == nil {
		c.Out.Error("ERR no such key")
	}
	return item
}

func countKeys(c *command.Call) {
	keys, _ := c.Keys.Len(c.DB)
	c.Out.Int(int64(keys))
}

func (k handlers) flushDatabase(c *command.Call) { k.flushRange(c, c.DB, c.DB+1) }

func (k handlers) flushEveryDatabase(c *command.Call) { k.flushRange(c, 0, entry.Databases) }

const flushSteps = 256

// flushRange treats both options alike: the garbage collector always frees in the background.
func (k handlers) flushRange(c *command.Call, first, end int) {
	if len(c.Args) > 2 || len(c.Args) == 2 && !command.IsWord(c.Args[1], "sync") && !command.IsWord(c.Args[1], "async") {
		c.Out.Error(command.ErrSyntax)
		return
	}
	for db := first; db < end; db++ {
		c.Weigh(flushSteps)
		c.WakeFlushed(db)
		k.Watches.Flush(c, db)
		c.Keys.Flush(db)
		k.Queues.Flush(c, db)
	}
	c.Out.OK()
}

func tellTime(c *command.Call) {
	c.Out.Array(2)
	c.Out.BulkString(strconv.FormatInt(c.Now/1000, 10))
	c.Out.BulkString(strconv.FormatInt(c.Now%1000*1000, 10))
}
