// Package set is the set type.
package set

import (
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/collection"
	"raftlist/fsm/types/scan"
)

// Module returns the type and its commands.
func Module() command.Module {
	return command.Module{Kind: Kind, Decode: decodeSet, Rows: []*command.Row{
		{Name: "sadd", Arity: -3, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "set", Run: add, ArgumentCost: memberCost,
			Syntax: "key member [member ...]", Summary: "Adds members to a set and counts the new ones."},
		{Name: "srem", Arity: -3, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "set", Run: remove,
			Syntax: "key member [member ...]", Summary: "Removes members from a set and counts them."},
		{Name: "spop", Arity: -2, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "set", Run: pop, PutBack: putBackPop,
			Syntax: "key [count]", Summary: "Takes one member, or up to count, from a set at random."},
		{Name: "sismember", Arity: 3, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "set", Run: has,
			Syntax: "key member", Summary: "Says whether a set has a member."},
		{Name: "scard", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "set", Run: collection.Count(Kind),
			Syntax: "key", Summary: "Counts the members of a set."},
		{Name: "smembers", Arity: 2, Flags: command.ReadOnly, Keys: command.OneKey, Group: "set", Run: listAll,
			Syntax: "key", Summary: "Gives every member of a set, in no particular order."},
		{Name: "sscan", Arity: -3, Flags: command.ReadOnly, Keys: command.OneKey, Group: "set", Run: scanMembers,
			Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Goes through a set a few members at a time. Start at cursor 0; stop when 0 comes back."},
	}}
}

func add(c *command.Call) {
	item, ok := collection.Find(c, Kind)
	if !ok || !collection.Fits(c, item, 1, memberCost, inSet) {
		return
	}
	// Only a real change may break a watch.
	first := slices.IndexFunc(c.Args[2:], func(member []byte) bool { return !inSet(item, member) })
	if first < 0 {
		c.Out.Int(0)
		return
	}
	if item == nil {
		item = c.Put(c.Key(c.Args[1]), newSet())
	} else {
		item = c.Keys.Edit(item)
	}
	set, before := setOf(item), item.Value.Len()
	for _, member := range c.Args[2+first:] {
		set.add(string(member))
	}
	c.Out.Int(int64(set.Len() - before))
}

func remove(c *command.Call) {
	collection.Remove(c, Kind, inSet, func(item *keyspace.Item, member string) { setOf(item).remove(member) })
}

func pop(c *command.Call) {
	switch len(c.Args) {
	case 2:
		if item, ok := c.FindKind(c.Args[1], Kind); item != nil {
			popRandom(c, setOf(c.Keys.Edit(item)))
		} else if ok {
			c.Out.Null()
		}
	case 3:
		if count, ok := command.ParseInt(c.Args[2]); !ok || count < 0 {
			c.Out.Error("ERR value is out of range, must be positive")
		} else if item, ok := c.FindKind(c.Args[1], Kind); ok {
			popManyRandom(c, item, int(min(count, int64(item.Len()))))
		}
	default:
		c.Out.Error(command.ErrSyntax)
	}
}

func popRandom(c *command.Call, set *setValue) {
	member, _ := set.At(c.Random().IntN(set.Len()))
	set.remove(member)
	c.Spend(memberSteps)
	c.Weigh(min(set.Len(), 512) / 16)
	c.WeighChange(2 * command.LookupSteps(set.Len()))
	c.Out.BulkString(member)
}

func popManyRandom(c *command.Call, item *keyspace.Item, count int) {
	start := c.Out.Mark()
	if c.Out.Set(count); count == 0 {
		return
	}
	// A member is charged more than it adds to a reply, so this one surely fits.
	if item.Value.Bytes() <= int64(c.ReplyRoom()) {
		for set := setOf(c.Keys.Edit(item)); count > 0; count-- {
			popRandom(c, set)
		}
		return
	}
	var rest *setValue
	if c.OnTrial() {
		rest = setOf(c.Keys.Edit(item))
	} else {
		rest = item.Value.Clone().(*setValue)
	}
	for ; count > 0 && !c.ReplyFull(); count-- {
		popRandom(c, rest)
	}
	if c.ReplyFull() {
		c.Out.Rewind(start)
		c.RefuseReply()
		return
	}
	c.Keys.Edit(item).Value = rest
}

func putBackPop(args, replied [][]byte) [][][]byte {
	return command.PutBackEach("sadd", args[1], replied)
}

func has(c *command.Call) {
	if item, ok := collection.Find(c, Kind); ok {
		c.Out.Bool(inSet(item, c.Args[2]))
	}
}

func listAll(c *command.Call) {
	item, ok := c.FindKind(c.Args[1], Kind)
	if !ok {
		return
	}
	if c.Out.Set(item.Len()); item != nil {
		c.Weigh(item.Len() * command.ListedSteps)
		setOf(item).All(func(member string, _ struct{}) bool {
			c.Out.BulkString(member)
			return !c.ReplyFull()
		})
	}
}

func scanMembers(c *command.Call) {
	collection.Scan(c, Kind, scan.Members, func(item *keyspace.Item) *hashtable.Map[struct{}] { return setOf(item).Map }, nil)
}
