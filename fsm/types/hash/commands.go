// Package hash is the hash type: fields with values.
package hash

import (
	"strconv"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/number"
	"raftlist/fsm/types/collection"
	"raftlist/fsm/types/scan"
)

// Module returns the type and its commands.
func Module() command.Module {
	return command.Module{Kind: Kind, Decode: decodeHash, Rows: []*command.Row{
		{Name: "hset", Arity: -4, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "hash", Run: set, ArgumentCost: fieldCost / 2,
			Syntax: "key field value [field value ...]", Summary: "Stores fields in a hash and counts the new ones."},
		{Name: "hmset", Arity: -4, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "hash", Run: setQuietly, ArgumentCost: fieldCost / 2,
			Syntax: "key field value [field value ...]", Summary: "The same as HSET, but answers OK."},
		{Name: "hsetnx", Arity: 4, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "hash", Run: setIfFree,
			Syntax: "key field value", Summary: "Stores a field unless the hash has it."},
		{Name: "hincrby", Arity: 4, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "hash", Run: increment,
			Syntax: "key field increment", Summary: "Adds to the integer in a field. A missing field counts as 0."},
		{Name: "hincrbyfloat", Arity: 4, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "hash", Run: incrementByFloat,
			Syntax: "key field increment", Summary: "Adds to the decimal number in a field. A missing field counts as 0."},
		{Name: "hdel", Arity: -3, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "hash", Run: remove,
			Syntax: "key field [field ...]", Summary: "Removes fields from a hash and counts them."},

		{Name: "hget", Arity: 3, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "hash", Run: get,
			Syntax: "key field", Summary: "Gives the value of a field."},
		{Name: "hmget", Arity: -3, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "hash", Run: getMany,
			Syntax: "key field [field ...]", Summary: "Gives the value of each field, or nil where there is none."},
		{Name: "hexists", Arity: 3, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "hash", Run: has,
			Syntax: "key field", Summary: "Says whether a hash has a field."},
		{Name: "hstrlen", Arity: 3, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "hash", Since: 2, Run: measure,
			Syntax: "key field", Summary: "Gives the length of a field's value, or 0 if there is none."},
		{Name: "hlen", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "hash", Run: collection.Count(Kind),
			Syntax: "key", Summary: "Counts the fields of a hash."},
		{Name: "hgetall", Arity: 2, Flags: command.ReadOnly, Keys: command.OneKey, Group: "hash", Run: listing{fields: true, values: true}.run,
			Syntax: "key", Summary: "Gives every field of a hash with its value, in no particular order."},
		{Name: "hkeys", Arity: 2, Flags: command.ReadOnly, Keys: command.OneKey, Group: "hash", Run: listing{fields: true}.run,
			Syntax: "key", Summary: "Gives every field of a hash, in the order of HGETALL."},
		{Name: "hvals", Arity: 2, Flags: command.ReadOnly, Keys: command.OneKey, Group: "hash", Run: listing{values: true}.run,
			Syntax: "key", Summary: "Gives every value of a hash, in the order of HGETALL."},
		{Name: "hrandfield", Arity: -2, Flags: command.ReadOnly, Keys: command.OneKey, Group: "hash", Since: 2, Run: drawFields,
			Syntax: "key [count [WITHVALUES]]", Summary: "Gives one field, or up to count, at random. A negative count allows repeats."},
		{Name: "hscan", Arity: -3, Flags: command.ReadOnly, Keys: command.OneKey, Group: "hash", Run: scanFields,
			Syntax:  "key cursor [MATCH pattern] [COUNT count] [NOVALUES]",
			Summary: "Goes through a hash a few fields at a time. Start at cursor 0; stop when 0 comes back."},
	}}
}

func set(c *command.Call) {
	if added, ok := putFields(c); ok {
		c.Out.Int(int64(added))
	}
}

func setQuietly(c *command.Call) {
	if _, ok := putFields(c); ok {
		c.Out.OK()
	}
}

func putFields(c *command.Call) (added int, ok bool) {
	if len(c.Args)%2 != 0 {
		c.Out.Error(c.Row.ArityError())
		return 0, false
	}
	item, ok := collection.Find(c, Kind)
	if !ok || !collection.Fits(c, item, 2, fieldCost, inHash) {
		return 0, false
	}
	hash := editHash(c, item)
	for pairs := c.Args[2:]; len(pairs) > 0; pairs = pairs[2:] {
		if hash.put(command.BorrowText(pairs[0]), pairs[1]) {
			added++
		}
	}
	return added, true
}

func setIfFree(c *command.Call) {
	if item, ok := collection.Find(c, Kind); ok {
		free := !inHash(item, c.Args[2])
		if free {
			editHash(c, item).put(command.BorrowText(c.Args[2]), c.Args[3])
		}
		c.Out.Bool(free)
	}
}

// numberField returns the text of the field that the command names, or "0" if it is missing.
func numberField(c *command.Call) (item *keyspace.Item, text []byte, ok bool) {
	item, ok = collection.Find(c, Kind)
	value, found := fieldOf(item, c.Args[2])
	if !found {
		value = "0"
	}
	c.Weigh(min(len(value), number.MaxText) / command.CopiedBytesPerStep)
	// One byte too many for any number is as good as the whole of a huge value.
	return item, []byte(value[:min(len(value), number.MaxText+1)]), ok
}

func increment(c *command.Call) {
	step, ok := c.Integer(c.Args[3])
	if !ok {
		return
	}
	item, text, ok := numberField(c)
	if !ok {
		return
	}
	if current, ok := command.ParseInt(text); !ok {
		c.Out.Error("ERR hash value is not an integer")
	} else if sum, ok := number.IntegerSum(c, current, step); ok {
		var digits [20]byte
		editHash(c, item).put(command.BorrowText(c.Args[2]), strconv.AppendInt(digits[:0], sum, 10))
		c.Out.Int(sum)
	}
}

func incrementByFloat(c *command.Call) {
	step := number.LongDouble(c, c.Args[3])
	if step == nil {
		c.Out.Error("ERR value is not a valid float")
		return
	} else if step.IsInf() {
		c.Out.Error("ERR value is NaN or Infinity")
		return
	}
	item, text, ok := numberField(c)
	if !ok {
		return
	}
	if current := number.LongDouble(c, text); current == nil {
		c.Out.Error("ERR hash value is not a float")
	} else if sum, ok := number.FloatSum(c, current, step, len(text)); ok {
		editHash(c, item).put(command.BorrowText(c.Args[2]), sum)
		c.Out.Bulk(sum)
	}
}

func remove(c *command.Call) {
	collection.Remove(c, Kind, inHash, func(item *keyspace.Item, field string) { hashOf(item).remove(field) })
}

func get(c *command.Call) {
	if item, ok := collection.Find(c, Kind); ok {
		writeField(c, item, c.Args[2])
	}
}

func getMany(c *command.Call) { collection.AnswerEach(c, Kind, writeField) }

func writeField(c *command.Call, item *keyspace.Item, field []byte) {
	if value, found := fieldOf(item, field); found {
		c.Out.BulkString(value)
	} else {
		c.Out.Null()
	}
}

func has(c *command.Call) {
	if item, ok := collection.Find(c, Kind); ok {
		c.Out.Bool(inHash(item, c.Args[2]))
	}
}

func measure(c *command.Call) {
	if item, ok := collection.Find(c, Kind); ok {
		value, _ := fieldOf(item, c.Args[2])
		c.Out.Int(int64(len(value)))
	}
}

// listing says which parts of a whole hash to give.
type listing struct{ fields, values bool }

func (l listing) run(c *command.Call) {
	item, ok := c.FindKind(c.Args[1], Kind)
	if !ok {
		return
	}
	if l.fields && l.values {
		c.Out.Map(item.Len())
	} else {
		c.Out.Array(item.Len())
	}
	if item == nil {
		return
	}
	c.Weigh(item.Len() * command.ListedSteps)
	hashOf(item).All(func(field, value string) bool {
		if l.fields {
			c.Out.BulkString(field)
		}
		if l.values {
			c.Out.BulkString(value)
		}
		return !c.ReplyFull()
	})
}

func drawFields(c *command.Call) {
	collection.Draw(c, Kind, fieldsOf, "withvalues", func(c *command.Call, value string) { c.Out.BulkString(value) })
}

func scanFields(c *command.Call) {
	collection.Scan(c, Kind, scan.Fields, fieldsOf, func(value string) string { return value })
}
