package keys

import (
	"iter"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/undo"
)

var keyAfterSubcommand = command.Keys{First: 2, Last: 2, Step: 1}

func (k handlers) memoryUsage(c *command.Call) {
	for options := c.Args[3:]; len(options) > 0; options = options[2:] {
		if len(options) < 2 || !command.IsWord(options[0], "samples") {
			c.Out.Error(command.ErrSyntax)
			return
		}
		samples, ok := c.Integer(options[1])
		if !ok {
			return
		}
		if samples < 0 {
			c.Out.Error(command.ErrSyntax)
			return
		}
	}
	if item := c.Find(c.Args[2]); item != nil {
		c.Out.Int(item.Cost() + k.Queues.BytesOf(item.Key))
	} else {
		c.Out.Null()
	}
}

// objectRow is a subcommand of OBJECT. Each answers null for a missing key.
func objectRow(name string, tell func(*command.Call, keyspace.Value), summary string) *command.Row {
	return &command.Row{Name: "object|" + name, Arity: 3, Flags: command.ReadOnly, Keys: keyAfterSubcommand, Group: "generic", Syntax: "key", Summary: summary,
		Run: func(c *command.Call) {
			if item := c.Find(c.Args[2]); item != nil {
				tell(c, item.Value)
			} else {
				c.Out.Null()
			}
		}}
}

func tellInteger(n int64) func(*command.Call, keyspace.Value) {
	return func(c *command.Call, _ keyspace.Value) { c.Out.Int(n) }
}

func refuseFrequency(c *command.Call, _ keyspace.Value) {
	c.Out.Error("ERR An LFU maxmemory policy is not selected, access frequency not tracked. " +
		"Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust.")
}

// The sizes up to which Redis, by default, uses its compact encodings.
const (
	embeddedBytes   = 44
	packedListBytes = 8 << 10
	packedTextBytes = 64
	packedMembers   = 128
	packedFields    = 512
	packedIntegers  = 512
)

func tellEncoding(c *command.Call, value keyspace.Value) {
	c.Weigh(min(value.Len(), packedFields) * command.ListedSteps)
	c.Out.BulkString(encodingOf(value))
}

func encodingOf(value keyspace.Value) string {
	length, packed, otherwise := value.Len(), false, "hashtable"
	switch v := value.(type) {
	case stringValue:
		return stringEncoding(v.Text())
	case listValue:
		packed, otherwise = v.SealableBytes() <= packedListBytes, "quicklist"
	case hashValue:
		packed = length <= packedFields
		v.All(func(field, text string) bool {
			packed = packed && isShort(field) && isShort(text)
			return packed
		})
	case setValue:
		members := v.Members(0, length, false)
		if isSortedSet(value) {
			otherwise = "skiplist"
		} else if length <= packedIntegers && every(members, isInteger) {
			return "intset"
		}
		packed = length <= packedMembers && every(members, isShort)
	default:
		return value.TypeName()
	}
	if packed {
		return "listpack"
	}
	return otherwise
}

func stringEncoding(text string) string {
	switch {
	case isInteger(text):
		return "int"
	case len(text) <= embeddedBytes:
		return "embstr"
	}
	return "raw"
}

func isShort(text string) bool { return len(text) <= packedTextBytes }

func isInteger(text string) bool {
	_, ok := command.ParseInt(undo.Read(text))
	return ok
}

func every(texts iter.Seq[string], holds func(string) bool) bool {
	for text := range texts {
		if !holds(text) {
			return false
		}
	}
	return true
}
