package fsm

import (
	"raftlist/fsm/keyspace"
)

const stringExpiries = "EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds"

var keysOfPairs = Keys{First: 1, Last: -1, Step: 2}

var stringCommands = []*Command{
	{Name: "get", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Group: "string", run: getString,
		Syntax: "key", Summary: "Gives the string at a key."},
	{Name: "mget", Arity: -2, Flags: ReadOnly | Fast, Keys: everyKey, Group: "string", run: getStrings,
		Syntax: "key [key ...]", Summary: "Gives the string at each key, or nil where there is none."},
	{Name: "getdel", Arity: 2, Flags: Write | Fast, Keys: oneKey, Group: "string", run: getAndDelete,
		Syntax: "key", Summary: "Gives the string at a key and removes the key."},
	{Name: "getex", Arity: -2, Flags: Write | Fast, Keys: oneKey, Group: "string", run: getAndExpire,
		Syntax: "key [" + stringExpiries + " | PERSIST]", Summary: "Gives the string at a key and changes its expiry."},
	{Name: "set", Arity: -3, Flags: Write | Grows, Keys: oneKey, Group: "string", run: setString,
		Syntax:  "key value [NX | XX | IFEQ expected | IFNE unwanted | IFDEQ expected-digest | IFDNE unwanted-digest] [GET] [" + stringExpiries + " | KEEPTTL]",
		Summary: "Stores a string in place of any value, perhaps on a condition or with an expiry."},
	{Name: "setex", Arity: 4, Flags: Write | Grows, Keys: oneKey, Group: "string", run: secondsFromNow.setExpiring,
		Syntax: "key seconds value", Summary: "Stores a string for a number of seconds."},
	{Name: "psetex", Arity: 4, Flags: Write | Grows, Keys: oneKey, Group: "string", run: millisFromNow.setExpiring,
		Syntax: "key milliseconds value", Summary: "Stores a string for a number of milliseconds."},
	{Name: "setnx", Arity: 3, Flags: Write | Grows | Fast, Keys: oneKey, Group: "string", run: setStringsIfFree,
		Syntax: "key value", Summary: "Stores a string unless the key exists."},
	{Name: "getset", Arity: 3, Flags: Write | Grows | Fast, Keys: oneKey, Group: "string", run: swapString,
		Syntax: "key value", Summary: "Stores a string and gives the one it replaces."},
	{Name: "mset", Arity: -3, Flags: Write | Grows, Keys: keysOfPairs, Group: "string", run: setStrings,
		Syntax: "key value [key value ...]", Summary: "Stores several strings at once."},
	{Name: "msetnx", Arity: -3, Flags: Write | Grows, Keys: keysOfPairs, Group: "string", run: setStringsIfFree,
		Syntax: "key value [key value ...]", Summary: "Stores several strings at once, or none if any of the keys exists."},
	{Name: "incr", Arity: 2, Flags: Write | Grows | Fast, Keys: oneKey, Group: "string", run: func(c *call) { c.addInteger(1) },
		Syntax: "key", Summary: "Adds one to the integer at a key. A missing key counts as 0."},
	{Name: "decr", Arity: 2, Flags: Write | Grows | Fast, Keys: oneKey, Group: "string", run: func(c *call) { c.addInteger(-1) },
		Syntax: "key", Summary: "Takes one from the integer at a key. A missing key counts as 0."},
	{Name: "incrby", Arity: 3, Flags: Write | Grows | Fast, Keys: oneKey, Group: "string", run: incrementBy,
		Syntax: "key increment", Summary: "Adds to the integer at a key. A missing key counts as 0."},
	{Name: "decrby", Arity: 3, Flags: Write | Grows | Fast, Keys: oneKey, Group: "string", run: decrementBy,
		Syntax: "key decrement", Summary: "Subtracts from the integer at a key. A missing key counts as 0."},
	{Name: "incrbyfloat", Arity: 3, Flags: Write | Grows | Fast, Keys: oneKey, Group: "string", run: incrementByFloat,
		Syntax: "key increment", Summary: "Adds to the decimal number at a key. A missing key counts as 0."},
	{Name: "append", Arity: 3, Flags: Write | Grows | Fast, Keys: oneKey, Group: "string", run: appendToString,
		Syntax: "key value", Summary: "Adds to the end of a string and gives its new length."},
	{Name: "strlen", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Group: "string", run: stringLength,
		Syntax: "key", Summary: "Gives the length of a string in bytes."},
	{Name: "getrange", Arity: 4, Flags: ReadOnly, Keys: oneKey, Group: "string", run: getStringRange,
		Syntax: "key start end", Summary: "Gives the bytes from start to end, both included. Negative offsets count from the end."},
	{Name: "setrange", Arity: 4, Flags: Write | Grows, Keys: oneKey, Group: "string", run: setStringRange,
		Syntax: "key offset value", Summary: "Overwrites a string from an offset on, filling any gap with zero bytes."},
}

func getString(c *call) {
	if item, ok := c.findKind(c.args[1], keyspace.String); ok {
		c.writeString(item)
	}
}

func getStrings(c *call) {
	c.out.Array(len(c.args) - 1)
	for i := 1; i < len(c.args) && !c.replyFull(); i++ {
		c.writeString(c.find(c.args[i]))
	}
}

// writeString answers with an item's string, or with null if it has none.
func (c *call) writeString(item *keyspace.Item) {
	if item == nil || item.Value.Kind() != keyspace.String {
		c.out.Null()
	} else {
		c.out.Bulk(stringOf(item))
	}
}

func getAndDelete(c *call) {
	if item, ok := c.findKind(c.args[1], keyspace.String); ok {
		if c.writeString(item); item != nil {
			c.keys.Delete(item.Key)
		}
	}
}

func stringLength(c *call) {
	if item, ok := c.findKind(c.args[1], keyspace.String); ok {
		c.out.Int(int64(len(stringOf(item))))
	}
}

func getStringRange(c *call) {
	start, ok := c.integer(c.args[2])
	if !ok {
		return
	}
	end, ok := c.integer(c.args[3])
	if !ok {
		return
	}
	if item, ok := c.findKind(c.args[1], keyspace.String); ok {
		c.out.Bulk(substring(stringOf(item), start, end))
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

func appendToString(c *call) {
	if item, ok := c.findKind(c.args[1], keyspace.String); ok {
		c.writeInto(item, int64(len(stringOf(item))), c.args[2])
	}
}

func setStringRange(c *call) {
	offset, ok := c.integer(c.args[2])
	if !ok {
		return
	}
	if offset < 0 {
		c.out.Error("ERR offset is out of range")
		return
	}
	switch item, ok := c.findKind(c.args[1], keyspace.String); {
	case !ok:
	case len(c.args[3]) == 0:
		c.out.Int(int64(len(stringOf(item))))
	default:
		c.writeInto(item, offset, c.args[3])
	}
}

// writeInto puts data into the string at the command's key and answers with its new length.
func (c *call) writeInto(item *keyspace.Item, offset int64, data []byte) {
	if offset > MaxElementBytes-int64(len(data)) {
		c.meetLimit("ERR string exceeds maximum allowed size (proto-max-bulk-len)")
		return
	}
	if gap := offset - int64(len(stringOf(item))); gap > 0 && !c.fits(gap+int64(len(data))) {
		return
	}
	value := c.editString(item)
	c.spendFilling(max(int(offset)-len(value.content), 0))
	value.write(&c.machine.trial.log, int(offset), data)
	c.out.Int(value.Bytes())
}

// spendFilling counts the zeros that lengthen a string, which the next append may have to copy.
func (c *call) spendFilling(zeros int) {
	c.estimate(zeros / bytesPerStep)
	c.weigh(zeros / argumentBytesPerStep)
}

// editString returns the string at the command's key, ready to change. For a nil item it makes an empty one.
func (c *call) editString(item *keyspace.Item) *stringValue {
	if item == nil {
		return c.putString(c.args[1], nil).Value.(*stringValue)
	}
	return c.keys.Edit(item).Value.(*stringValue)
}

func (c *call) putString(name, content []byte) *keyspace.Item {
	return c.put(c.key(name), newString(content))
}
