package fsm

import (
	"strconv"

	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
)

var hashCommands = []*Command{
	{Name: "hset", Arity: -4, Flags: Write | Grows | Fast, Keys: oneKey, Group: "hash", run: hashSet, argumentCost: hashFieldCost / 2, namesMembers: true,
		Syntax: "key field value [field value ...]", Summary: "Stores fields in a hash and counts the new ones."},
	{Name: "hmset", Arity: -4, Flags: Write | Grows | Fast, Keys: oneKey, Group: "hash", run: hashSetQuietly, argumentCost: hashFieldCost / 2, namesMembers: true,
		Syntax: "key field value [field value ...]", Summary: "The same as HSET, but answers OK."},
	{Name: "hsetnx", Arity: 4, Flags: Write | Grows | Fast, Keys: oneKey, Group: "hash", run: hashSetIfFree, namesMembers: true,
		Syntax: "key field value", Summary: "Stores a field unless the hash has it."},
	{Name: "hincrby", Arity: 4, Flags: Write | Grows | Fast, Keys: oneKey, Group: "hash", run: hashIncrement, namesMembers: true,
		Syntax: "key field increment", Summary: "Adds to the integer in a field. A missing field counts as 0."},
	{Name: "hincrbyfloat", Arity: 4, Flags: Write | Grows | Fast, Keys: oneKey, Group: "hash", run: hashIncrementByFloat, namesMembers: true,
		Syntax: "key field increment", Summary: "Adds to the decimal number in a field. A missing field counts as 0."},
	{Name: "hdel", Arity: -3, Flags: Write | Fast, Keys: oneKey, Group: "hash", run: hashRemove, namesMembers: true,
		Syntax: "key field [field ...]", Summary: "Removes fields from a hash and counts them."},

	{Name: "hget", Arity: 3, Flags: ReadOnly | Fast, Keys: oneKey, Group: "hash", run: hashGet, namesMembers: true,
		Syntax: "key field", Summary: "Gives the value of a field."},
	{Name: "hmget", Arity: -3, Flags: ReadOnly | Fast, Keys: oneKey, Group: "hash", run: hashGetMany, namesMembers: true,
		Syntax: "key field [field ...]", Summary: "Gives the value of each field, or nil where there is none."},
	{Name: "hexists", Arity: 3, Flags: ReadOnly | Fast, Keys: oneKey, Group: "hash", run: hashHas, namesMembers: true,
		Syntax: "key field", Summary: "Says whether a hash has a field."},
	{Name: "hlen", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Group: "hash", run: countMembersOf(keyspace.Hash),
		Syntax: "key", Summary: "Counts the fields of a hash."},
	{Name: "hgetall", Arity: 2, Flags: ReadOnly, Keys: oneKey, Group: "hash", run: hashListing{fields: true, values: true}.run,
		Syntax: "key", Summary: "Gives every field of a hash with its value, in no particular order."},
	{Name: "hkeys", Arity: 2, Flags: ReadOnly, Keys: oneKey, Group: "hash", run: hashListing{fields: true}.run,
		Syntax: "key", Summary: "Gives every field of a hash, in the order of HGETALL."},
	{Name: "hvals", Arity: 2, Flags: ReadOnly, Keys: oneKey, Group: "hash", run: hashListing{values: true}.run,
		Syntax: "key", Summary: "Gives every value of a hash, in the order of HGETALL."},
	{Name: "hscan", Arity: -3, Flags: ReadOnly, Keys: oneKey, Group: "hash", run: hashScan,
		Syntax:  "key cursor [MATCH pattern] [COUNT count] [NOVALUES]",
		Summary: "Goes through a hash a few fields at a time. Start at cursor 0; stop when 0 comes back."},
}

func hashSet(c *call) {
	if added, ok := c.putFields(); ok {
		c.out.Int(int64(added))
	}
}

func hashSetQuietly(c *call) {
	if _, ok := c.putFields(); ok {
		c.out.OK()
	}
}

func (c *call) putFields() (added int, ok bool) {
	if len(c.args)%2 != 0 {
		c.out.Error(c.command.ArityError())
		return 0, false
	}
	item, ok := c.findKind(c.args[1], keyspace.Hash)
	if !ok || !c.fitsMembers(item, 2, hashFieldCost, inHash) {
		return 0, false
	}
	hash := c.editHash(item)
	for pairs := c.args[2:]; len(pairs) > 0; pairs = pairs[2:] {
		if hash.put(borrowText(pairs[0]), pairs[1]) {
			added++
		}
	}
	return added, true
}

func hashSetIfFree(c *call) {
	if item, ok := c.findKind(c.args[1], keyspace.Hash); ok {
		free := !inHash(item, c.args[2])
		if free {
			c.editHash(item).put(borrowText(c.args[2]), c.args[3])
		}
		c.out.Bool(free)
	}
}

// numberField returns the text of the field that the command names, or "0" if it is missing.
func (c *call) numberField() (item *keyspace.Item, text []byte, ok bool) {
	item, ok = c.findKind(c.args[1], keyspace.Hash)
	value, found := fieldOf(item, c.args[2])
	if !found {
		value = "0"
	}
	c.weigh(min(len(value), longDoubleMaxText) / copiedBytesPerStep)
	// One byte too many for any number is as good as the whole of a huge value.
	return item, []byte(value[:min(len(value), longDoubleMaxText+1)]), ok
}

func hashIncrement(c *call) {
	step, ok := c.integer(c.args[3])
	if !ok {
		return
	}
	item, text, ok := c.numberField()
	if !ok {
		return
	}
	if current, ok := parseInt(text); !ok {
		c.out.Error("ERR hash value is not an integer")
	} else if sum, ok := c.integerSum(current, step); ok {
		var digits [20]byte
		c.editHash(item).put(borrowText(c.args[2]), strconv.AppendInt(digits[:0], sum, 10))
		c.out.Int(sum)
	}
}

func hashIncrementByFloat(c *call) {
	step := c.longDouble(c.args[3])
	if step == nil {
		c.out.Error("ERR value is not a valid float")
		return
	} else if step.IsInf() {
		c.out.Error("ERR value is NaN or Infinity")
		return
	}
	item, text, ok := c.numberField()
	if !ok {
		return
	}
	if current := c.longDouble(text); current == nil {
		c.out.Error("ERR hash value is not a float")
	} else if sum, ok := c.floatSum(current, step, len(text)); ok {
		c.editHash(item).put(borrowText(c.args[2]), sum)
		c.out.Bulk(sum)
	}
}

func hashRemove(c *call) {
	c.removeMembers(keyspace.Hash, inHash, func(item *keyspace.Item, field string) { hashOf(item).remove(field) })
}

func hashGet(c *call) {
	if item, ok := c.findKind(c.args[1], keyspace.Hash); ok {
		c.writeField(item, c.args[2])
	}
}

func hashGetMany(c *call) {
	if item, ok := c.findKind(c.args[1], keyspace.Hash); ok {
		c.out.Array(len(c.args) - 2)
		for i := 2; i < len(c.args) && !c.replyFull(); i++ {
			c.writeField(item, c.args[i])
		}
	}
}

func (c *call) writeField(item *keyspace.Item, field []byte) {
	if value, found := fieldOf(item, field); found {
		c.out.BulkString(value)
	} else {
		c.out.Null()
	}
}

func hashHas(c *call) {
	if item, ok := c.findKind(c.args[1], keyspace.Hash); ok {
		c.out.Bool(inHash(item, c.args[2]))
	}
}

// hashListing says which parts of a whole hash to give.
type hashListing struct{ fields, values bool }

func (l hashListing) run(c *call) {
	item, ok := c.findKind(c.args[1], keyspace.Hash)
	if !ok {
		return
	}
	if l.fields && l.values {
		c.out.Map(lengthOf(item))
	} else {
		c.out.Array(lengthOf(item))
	}
	if item == nil {
		return
	}
	c.weigh(lengthOf(item) * listedSteps)
	hashOf(item).All(func(field, value string) bool {
		if l.fields {
			c.out.BulkString(field)
		}
		if l.values {
			c.out.BulkString(value)
		}
		return !c.replyFull()
	})
}

func hashScan(c *call) {
	scanMembers(c, keyspace.Hash, func(item *keyspace.Item) *hashtable.Map[string] { return hashOf(item).Map },
		func(value string) string { return value })
}
