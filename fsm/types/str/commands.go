// Package str is the string type, with the counters and bit fields that a string can hold.
package str

import (
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/expiry"
)

const stringExpiries = "EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds"

var keysOfPairs = command.Keys{First: 1, Last: -1, Step: 2}

// Module returns the type and its commands.
func Module() command.Module {
	return command.Module{Kind: Kind, Decode: decodeString, Rows: append([]*command.Row{
		{Name: "get", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "string", Run: getString,
			Syntax: "key", Summary: "Gives the string at a key."},
		{Name: "mget", Arity: -2, Flags: command.ReadOnly | command.Fast, Keys: command.EveryKey, Group: "string", Run: getStrings,
			Syntax: "key [key ...]", Summary: "Gives the string at each key, or nil where there is none."},
		{Name: "getdel", Arity: 2, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "string", Run: getAndDelete,
			Syntax: "key", Summary: "Gives the string at a key and removes the key."},
		{Name: "getex", Arity: -2, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "string", Run: getAndExpire,
			Syntax: "key [" + stringExpiries + " | PERSIST]", Summary: "Gives the string at a key and changes its expiry."},
		{Name: "set", Arity: -3, Flags: command.Write | command.Grows, Keys: command.OneKey, Group: "string", Run: setString,
			Syntax:  "key value [NX | XX | IFEQ expected | IFNE unwanted | IFDEQ expected-digest | IFDNE unwanted-digest] [GET] [" + stringExpiries + " | KEEPTTL]",
			Summary: "Stores a string in place of any value, perhaps on a condition or with an expiry."},
		{Name: "setex", Arity: 4, Flags: command.Write | command.Grows, Keys: command.OneKey, Group: "string", Run: setExpiring(expiry.SecondsFromNow),
			Syntax: "key seconds value", Summary: "Stores a string for a number of seconds."},
		{Name: "psetex", Arity: 4, Flags: command.Write | command.Grows, Keys: command.OneKey, Group: "string", Run: setExpiring(expiry.MillisFromNow),
			Syntax: "key milliseconds value", Summary: "Stores a string for a number of milliseconds."},
		{Name: "setnx", Arity: 3, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "string", Run: setStringsIfFree,
			Syntax: "key value", Summary: "Stores a string unless the key exists."},
		{Name: "getset", Arity: 3, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "string", Run: swapString,
			Syntax: "key value", Summary: "Stores a string and gives the one it replaces."},
		{Name: "mset", Arity: -3, Flags: command.Write | command.Grows, Keys: keysOfPairs, Group: "string", Run: setStrings,
			Syntax: "key value [key value ...]", Summary: "Stores several strings at once."},
		{Name: "msetnx", Arity: -3, Flags: command.Write | command.Grows, Keys: keysOfPairs, Group: "string", Run: setStringsIfFree,
			Syntax: "key value [key value ...]", Summary: "Stores several strings at once, or none if any of the keys exists."},
		{Name: "incr", Arity: 2, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "string", Run: func(c *command.Call) { addInteger(c, 1) },
			Syntax: "key", Summary: "Adds one to the integer at a key. A missing key counts as 0."},
		{Name: "decr", Arity: 2, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "string", Run: func(c *command.Call) { addInteger(c, -1) },
			Syntax: "key", Summary: "Takes one from the integer at a key. A missing key counts as 0."},
		{Name: "incrby", Arity: 3, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "string", Run: incrementBy,
			Syntax: "key increment", Summary: "Adds to the integer at a key. A missing key counts as 0."},
		{Name: "decrby", Arity: 3, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "string", Run: decrementBy,
			Syntax: "key decrement", Summary: "Subtracts from the integer at a key. A missing key counts as 0."},
		{Name: "incrbyfloat", Arity: 3, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "string", Run: incrementByFloat,
			Syntax: "key increment", Summary: "Adds to the decimal number at a key. A missing key counts as 0."},
		{Name: "append", Arity: 3, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "string", Run: appendToString,
			Syntax: "key value", Summary: "Adds to the end of a string and gives its new length."},
		{Name: "strlen", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "string", Run: stringLength,
			Syntax: "key", Summary: "Gives the length of a string in bytes."},
		{Name: "getrange", Arity: 4, Flags: command.ReadOnly, Keys: command.OneKey, Group: "string", Run: getStringRange,
			Syntax: "key start end", Summary: "Gives the bytes from start to end, both included. Negative offsets count from the end."},
		{Name: "substr", Arity: 4, Flags: command.ReadOnly, Keys: command.OneKey, Group: "string", Since: 2, Run: getStringRange,
			Syntax: "key start end", Summary: "Is the older name of GETRANGE."},
		{Name: "setrange", Arity: 4, Flags: command.Write | command.Grows, Keys: command.OneKey, Group: "string", Run: setStringRange,
			Syntax: "key offset value", Summary: "Overwrites a string from an offset on, filling any gap with zero bytes."},
	}, bitfieldRows()...)}
}

func getString(c *command.Call) {
	if item, ok := c.FindKind(c.Args[1], Kind); ok {
		writeString(c, item)
	}
}

func getStrings(c *command.Call) {
	c.Out.Array(len(c.Args) - 1)
	for i := 1; i < len(c.Args) && !c.ReplyFull(); i++ {
		writeString(c, c.Find(c.Args[i]))
	}
}

// writeString answers with an item's string, or with null if it has none.
func writeString(c *command.Call, item *keyspace.Item) {
	if item == nil || item.Value.Kind() != Kind {
		c.Out.Null()
	} else {
		c.Out.Bulk(stringOf(item))
	}
}

func getAndDelete(c *command.Call) {
	if item, ok := c.FindKind(c.Args[1], Kind); ok {
		if writeString(c, item); item != nil {
			c.Keys.Delete(item.Key)
		}
	}
}

func stringLength(c *command.Call) {
	if item, ok := c.FindKind(c.Args[1], Kind); ok {
		c.Out.Int(int64(len(stringOf(item))))
	}
}

func getStringRange(c *command.Call) {
	start, ok := c.Integer(c.Args[2])
	if !ok {
		return
	}
	end, ok := c.Integer(c.Args[3])
	if !ok {
		return
	}
	if item, ok := c.FindKind(c.Args[1], Kind); ok {
		c.Out.Bulk(substring(stringOf(item), start, end))
	}
}

// substring differs from a list's range: an end before the first byte means the first byte.
func substring(content []byte, start, end int64) []byte {
	if end < start && start < 0 {
		return nil
	}
	length := int64(len(content))
	if start < 0 {
		start = max(length+start, 0)
	}
	if end < 0 {
		end = max(length+end, 0)
	}
	if end = min(end, length-1); start > end {
		return nil
	}
	return content[start : end+1]
}

func appendToString(c *command.Call) {
	if item, ok := c.FindKind(c.Args[1], Kind); ok {
		writeInto(c, item, int64(len(stringOf(item))), c.Args[2])
	}
}

func setStringRange(c *command.Call) {
	offset, ok := c.Integer(c.Args[2])
	if !ok {
		return
	}
	if offset < 0 {
		c.Out.Error("ERR offset is out of range")
		return
	}
	switch item, ok := c.FindKind(c.Args[1], Kind); {
	case !ok:
	case len(c.Args[3]) == 0:
		c.Out.Int(int64(len(stringOf(item))))
	default:
		writeInto(c, item, offset, c.Args[3])
	}
}

// writeInto puts data into the string at the command's key and answers with its new length.
func writeInto(c *command.Call, item *keyspace.Item, offset int64, data []byte) {
	if offset > command.MaxElementBytes-int64(len(data)) {
		c.MeetLimit("ERR string exceeds maximum allowed size (proto-max-bulk-len)")
		return
	}
	if gap := offset - int64(len(stringOf(item))); gap > 0 && !c.Fits(gap+int64(len(data))) {
		return
	}
	value := editString(c, item)
	spendFilling(c, max(int(offset)-len(value.content), 0))
	value.write(c.UndoLog(), int(offset), data)
	c.Out.Int(value.Bytes())
}

// spendFilling counts the zeros that lengthen a string, which the next append may have to copy.
func spendFilling(c *command.Call, zeros int) {
	c.Estimate(zeros / command.BytesPerStep)
	c.Weigh(zeros / command.ArgumentBytesPerStep)
}

// editString returns the string at the command's key, ready to change. For a nil item it makes an empty one.
func editString(c *command.Call, item *keyspace.Item) *stringValue {
	if item == nil {
		return putString(c, c.Args[1], nil).Value.(*stringValue)
	}
	return c.Keys.Edit(item).Value.(*stringValue)
}

func putString(c *command.Call, name, content []byte) *keyspace.Item {
	return c.Put(c.Key(name), newString(content))
}
