// Package set is the set type.
package set

import (
	"slices"

	"raftlist/fsm/command"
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
		{Name: "smove", Arity: 4, Flags: command.Write | command.Fast, Keys: command.TwoKeys, Group: "set", Since: 2, Run: move,
			Syntax: "source destination member", Summary: "Moves a member from one set to another, and says whether the first had it."},
		{Name: "sismember", Arity: 3, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "set", Run: has,
			Syntax: "key member", Summary: "Says whether a set has a member."},
		{Name: "smismember", Arity: -3, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "set", Since: 2, Run: hasEach,
			Syntax: "key member [member ...]", Summary: "Says of each member whether a set has it."},
		{Name: "scard", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "set", Run: collection.Count(Kind),
			Syntax: "key", Summary: "Counts the members of a set."},
		{Name: "smembers", Arity: 2, Flags: command.ReadOnly, Keys: command.OneKey, Group: "set", Run: listAll,
			Syntax: "key", Summary: "Gives every member of a set, in no particular order."},
		{Name: "srandmember", Arity: -2, Flags: command.ReadOnly, Keys: command.OneKey, Group: "set", Since: 2, Run: drawMembers,
			Syntax: "key [count]", Summary: "Gives one member, or up to count, at random. A negative count allows repeats."},
		{Name: "sscan", Arity: -3, Flags: command.ReadOnly, Keys: command.OneKey, Group: "set", Run: scanMembers,
			Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Goes through a set a few members at a time. Start at cursor 0; stop when 0 comes back."},

		{Name: "sunion", Arity: -2, Flags: command.ReadOnly, Keys: command.EveryKey, Group: "set", Since: 2, Run: listCombined(collection.Union),
			Syntax: "key [key ...]", Summary: "Gives the members that any of the sets has."},
		{Name: "sinter", Arity: -2, Flags: command.ReadOnly, Keys: command.EveryKey, Group: "set", Since: 2, Run: listCombined(collection.Intersection),
			Syntax: "key [key ...]", Summary: "Gives the members that all of the sets have."},
		{Name: "sdiff", Arity: -2, Flags: command.ReadOnly, Keys: command.EveryKey, Group: "set", Since: 2, Run: listCombined(collection.Difference),
			Syntax: "key [key ...]", Summary: "Gives the members that only the first of the sets has."},
		{Name: "sunionstore", Arity: -3, Flags: command.Write | command.Grows, Keys: command.EveryKey, Group: "set", Since: 2, Run: storeCombined(collection.Union),
			Syntax: "destination key [key ...]", Summary: "Stores what SUNION would give, and counts it."},
		{Name: "sinterstore", Arity: -3, Flags: command.Write | command.Grows, Keys: command.EveryKey, Group: "set", Since: 2, Run: storeCombined(collection.Intersection),
			Syntax: "destination key [key ...]", Summary: "Stores what SINTER would give, and counts it."},
		{Name: "sdiffstore", Arity: -3, Flags: command.Write | command.Grows, Keys: command.EveryKey, Group: "set", Since: 2, Run: storeCombined(collection.Difference),
			Syntax: "destination key [key ...]", Summary: "Stores what SDIFF would give, and counts it."},
		{Name: "sintercard", Arity: -3, Flags: command.ReadOnly, Keys: command.Keys{CountAt: 1}, Group: "set", Since: 2, Run: countCommon,
			Syntax: "numkeys key [key ...] [LIMIT limit]", Summary: "Counts what SINTER would give, up to a limit (0: none)."},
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
	set := editSet(c, c.Args[1], item)
	before := set.Len()
	for _, member := range c.Args[2+first:] {
		set.add(string(member))
	}
	c.Out.Int(int64(set.Len() - before))
}

func remove(c *command.Call) {
	collection.Remove(c, Kind, inSet, func(item *keyspace.Item, member string) { setOf(item).remove(member) })
}

// move is never refused for want of room, so that consumers go on at the memory limit.
func move(c *command.Call) {
	source, ok := c.FindKind(c.Args[1], Kind)
	if source == nil {
		if ok {
			c.Out.Int(0)
		}
		return
	}
	destination, ok := c.FindKind(c.Args[2], Kind)
	if !ok {
		return
	}
	c.WeighChange(2*memberSteps + command.LookupSteps(source.Len()) + command.LookupSteps(destination.Len()))
	member := c.Args[3]
	found := inSet(source, member)
	if found && source != destination {
		setOf(c.Keys.Edit(source)).remove(command.BorrowText(member))
		if !inSet(destination, member) { // Only a real change may break a watch.
			editSet(c, c.Args[2], destination).add(string(member))
		}
	}
	c.Out.Bool(found)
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

func hasEach(c *command.Call) {
	collection.AnswerEach(c, Kind, func(c *command.Call, item *keyspace.Item, member []byte) { c.Out.Bool(inSet(item, member)) })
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

func drawMembers(c *command.Call) {
	if len(c.Args) > 3 {
		c.Out.Error(command.ErrSyntax)
	} else {
		collection.Draw(c, Kind, membersOf, "", nil)
	}
}

func scanMembers(c *command.Call) { collection.Scan(c, Kind, scan.Members, membersOf, nil) }
