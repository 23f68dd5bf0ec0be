package fsm

import (
	"slices"

	"raftlist/fsm/deque"
	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
)

var setCommands = []*Command{
	{Name: "sadd", Arity: -3, Flags: Write | Grows | Fast, Keys: oneKey, Group: "set", run: setAdd, argumentCost: setMemberCost, namesMembers: true,
		Syntax: "key member [member ...]", Summary: "Adds members to a set and counts the new ones."},
	{Name: "srem", Arity: -3, Flags: Write | Fast, Keys: oneKey, Group: "set", run: setRemove, namesMembers: true,
		Syntax: "key member [member ...]", Summary: "Removes members from a set and counts them."},
	{Name: "spop", Arity: -2, Flags: Write | Fast, Keys: oneKey, Group: "set", run: setPop, undo: undoSetPop,
		Syntax: "key [count]", Summary: "Takes one member, or up to count, from a set at random."},
	{Name: "sismember", Arity: 3, Flags: ReadOnly | Fast, Keys: oneKey, Group: "set", run: setHas, namesMembers: true,
		Syntax: "key member", Summary: "Says whether a set has a member."},
	{Name: "scard", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Group: "set", run: countMembersOf(keyspace.Set),
		Syntax: "key", Summary: "Counts the members of a set."},
	{Name: "smembers", Arity: 2, Flags: ReadOnly, Keys: oneKey, Group: "set", run: setListAll,
		Syntax: "key", Summary: "Gives every member of a set, in no particular order."},
	{Name: "sscan", Arity: -3, Flags: ReadOnly, Keys: oneKey, Group: "set", run: setScan,
		Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Goes through a set a few members at a time. Start at cursor 0; stop when 0 comes back."},
}

func countMembersOf(kind keyspace.Kind) func(*call) {
	return func(c *call) {
		if item, ok := c.findKind(c.args[1], kind); ok {
			c.out.Int(int64(lengthOf(item)))
		}
	}
}

func setAdd(c *call) {
	item, ok := c.findKind(c.args[1], keyspace.Set)
	if !ok || !c.fitsMembers(item, 1, setMemberCost, inSet) {
		return
	}
	// Only a real change may break a watch.
	first := slices.IndexFunc(c.args[2:], func(member []byte) bool { return !inSet(item, member) })
	if first < 0 {
		c.out.Int(0)
		return
	}
	if item == nil {
		item = c.put(c.key(c.args[1]), newSet())
	} else {
		item = c.keys.Edit(item)
	}
	set, before := setOf(item), item.Value.Len()
	for _, member := range c.args[2+first:] {
		set.add(string(member))
	}
	c.out.Int(int64(set.Len() - before))
}

func setRemove(c *call) {
	c.removeMembers(keyspace.Set, inSet, func(item *keyspace.Item, member string) { setOf(item).remove(member) })
}

// removeMembers is SREM or HDEL. It edits the item only if something is there to remove.
func (c *call) removeMembers(kind keyspace.Kind, has func(*keyspace.Item, []byte) bool, remove func(*keyspace.Item, string)) {
	item, ok := c.findKind(c.args[1], kind)
	if !ok {
		return
	}
	before := lengthOf(item)
	if first := slices.IndexFunc(c.args[2:], func(name []byte) bool { return has(item, name) }); first >= 0 {
		item = c.keys.Edit(item)
		for _, name := range c.args[2+first:] {
			remove(item, borrowText(name))
		}
	}
	c.out.Int(int64(before - lengthOf(item)))
}

func setPop(c *call) {
	switch len(c.args) {
	case 2:
		if item, ok := c.findKind(c.args[1], keyspace.Set); item != nil {
			c.popRandom(setOf(c.keys.Edit(item)))
		} else if ok {
			c.out.Null()
		}
	case 3:
		if count, ok := parseInt(c.args[2]); !ok || count < 0 {
			c.out.Error("ERR value is out of range, must be positive")
		} else if item, ok := c.findKind(c.args[1], keyspace.Set); ok {
			c.popManyRandom(item, int(min(count, int64(lengthOf(item)))))
		}
	default:
		c.out.Error(errSyntax)
	}
}

func (c *call) popRandom(set *setValue) {
	member, _ := set.At(c.random().IntN(set.Len()))
	set.remove(member)
	c.spend(memberSteps)
	c.weigh(min(set.Len(), 512) / 16)
	c.weighChange(2 * lookupSteps(set.Len()))
	c.out.BulkString(member)
}

func (c *call) popManyRandom(item *keyspace.Item, count int) {
	start := c.out.Mark()
	if c.out.Set(count); count == 0 {
		return
	}
	// A member is charged more than it adds to a reply, so this one surely fits.
	if item.Value.Bytes() <= int64(c.replyLimit-c.out.Size()) {
		for set := setOf(c.keys.Edit(item)); count > 0; count-- {
			c.popRandom(set)
		}
		return
	}
	var rest *setValue
	if c.machine.trial.open {
		rest = setOf(c.keys.Edit(item))
	} else {
		rest = item.Value.Clone().(*setValue)
	}
	for ; count > 0 && !c.replyFull(); count-- {
		c.popRandom(rest)
	}
	if c.replyFull() {
		c.out.Rewind(start)
		c.refuseReply()
		return
	}
	c.keys.Edit(item).Value = rest
}

// undoSetPop groups members into commands as a list's pop does.
func undoSetPop(args, replied [][]byte) [][][]byte {
	commands := pushesBack(args[1], deque.Left, replied)
	for _, command := range commands {
		command[0] = []byte("sadd")
	}
	return commands
}

func setHas(c *call) {
	if item, ok := c.findKind(c.args[1], keyspace.Set); ok {
		c.out.Bool(inSet(item, c.args[2]))
	}
}

func setListAll(c *call) {
	item, ok := c.findKind(c.args[1], keyspace.Set)
	if !ok {
		return
	}
	if c.out.Set(lengthOf(item)); item != nil {
		c.weigh(lengthOf(item) * listedSteps)
		setOf(item).All(func(member string, _ struct{}) bool {
			c.out.BulkString(member)
			return !c.replyFull()
		})
	}
}

func setScan(c *call) {
	scanMembers(c, keyspace.Set, func(item *keyspace.Item) *hashtable.Map[struct{}] { return setOf(item).Map }, nil)
}
