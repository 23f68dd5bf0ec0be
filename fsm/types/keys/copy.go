package keys

import (
	"math"

	"raftlist/fsm/block"
	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/quota"
)

const (
	errNoSuchDatabase = "ERR DB index is out of range"
	errSameKey        = "ERR source and destination objects are the same"
)

const swapSteps = 64

// copySteps goes by the bytes that a value is charged for, which stand for its elements too.
// Only of a string or list is it known how many of them are plain text, which is quicker.
func copySteps(value keyspace.Value) int {
	const baseSteps, elementBytes = 256, 16
	bytes := int(value.Bytes())
	if long, ok := value.(keyspace.Sealable); ok { // The copy shares the blocks.
		bytes -= int(block.Backlog(long.SealableBytes()) * 127 / 128)
	}
	slowBytes := bytes
	switch value.(type) {
	case stringValue, listValue:
		slowBytes = min(bytes, value.Len()*elementBytes)
	}
	return baseSteps + bytes/4 + slowBytes
}

func isDatabase(db int64) bool { return 0 <= db && db < entry.Databases }

func isInt32(n int64) bool { return math.MinInt32 <= n && n <= math.MaxInt32 }

// readDatabase reads a database's number, or answers with an error.
func readDatabase(c *command.Call, arg []byte) (db int, ok bool) {
	switch n, ok := c.Integer(arg); {
	case !ok:
	case !isInt32(n):
		c.Out.Error("ERR value is out of range, value must between -2147483648 and 2147483647")
	case !isDatabase(n):
		c.Out.Error(errNoSuchDatabase)
	default:
		return int(n), true
	}
	return 0, false
}

func (k handlers) moveKey(c *command.Call) {
	db, ok := readDatabase(c, c.Args[2])
	if !ok {
		return
	}
	if db == c.DB {
		c.Out.Error(errSameKey)
		return
	}
	item, key := c.Find(c.Args[1]), keyspace.Key{DB: db, Name: string(c.Args[1])}
	if item == nil || c.FindKey(key) != nil {
		c.Out.Int(0)
	} else if k.Queues.Admits(c, key, item.Value) {
		k.rename(c, item, key)
		c.Out.Int(1)
	}
}

func copyArguments(c *command.Call) (destination keyspace.Key, replaces, ok bool) {
	destination = c.Key(c.Args[2])
	for options := c.Args[3:]; len(options) > 0; options = options[1:] {
		switch {
		case command.IsWord(options[0], "replace"):
			replaces = true
		case command.IsWord(options[0], "db") && len(options) > 1:
			options = options[1:]
			if destination.DB, ok = readDatabase(c, options[0]); !ok {
				return destination, false, false
			}
		default:
			c.Out.Error(command.ErrSyntax)
			return destination, false, false
		}
	}
	if ok = destination != c.BorrowKey(c.Args[1]); !ok {
		c.Out.Error(errSameKey)
	}
	return destination, replaces, ok
}

// copyKey cannot use Value.Clone, which holds only while the original never changes again.
func (k handlers) copyKey(c *command.Call) {
	key, replaces, ok := copyArguments(c)
	if !ok {
		return
	}
	source, old := c.Find(c.Args[1]), c.FindKey(key)
	if source == nil || old != nil && !replaces {
		c.Out.Int(0)
		return
	}
	value, bytes := source.Value, source.Value.Bytes()
	if k.Queues.Admits(c, key, value) && fitsInPlaceOf(c, old, c.Keys.SizeOf(value)) && c.Afford(copySteps(value)) {
		copied := codec.Copy(bytes, value.Encode, func(r *codec.Reader) keyspace.Value { return k.Decode(value.Kind(), r) })
		c.SetExpiry(k.replace(c, key, copied), source.ExpiresAt())
		c.Out.Int(1)
	}
}

// fitsInPlaceOf checks both limits for a value that replaces an item, which may be nil. A script is
// judged by what it ends with, but one command of it may not overdraw by more than its arguments could.
func fitsInPlaceOf(c *command.Call, old *keyspace.Item, size keyspace.Size) bool {
	if old != nil {
		size = size.Less(c.Keys.SizeOf(old.Value))
	}
	switch {
	case size.Memory > command.MaxCommandBytes && !c.HasRoom(size.Memory):
		c.MeetLimit(quota.ErrOutOfMemory)
	case size.Backlog > command.MaxCommandBytes && !c.HasDiskRoom(size.Backlog):
		c.MeetLimit(quota.ErrOutOfDisk)
	default:
		return (size.Memory <= 0 || c.Fits(size.Memory)) && (size.Backlog <= 0 || c.FitsDisk(size.Backlog))
	}
	return false
}

// replace gives a key another value. As with RENAME, the name keeps its leases and delayed elements.
func (k handlers) replace(c *command.Call, key keyspace.Key, value keyspace.Value) *keyspace.Item {
	k.Queues.Detach(c, key)
	k.Queues.Adopt(c, value)
	return c.Put(key, value)
}

func (k handlers) swapDatabases(c *command.Call) {
	a, aOK := command.ParseInt(c.Args[1])
	b, bOK := command.ParseInt(c.Args[2])
	switch {
	case !aOK || !isInt32(a):
		c.Out.Error("ERR invalid first DB index")
	case !bOK || !isInt32(b):
		c.Out.Error("ERR invalid second DB index")
	case !isDatabase(a) || !isDatabase(b):
		c.Out.Error(errNoSuchDatabase)
	default:
		if a != b {
			k.swap(c, keyspace.Swap{A: int(a), B: int(b)})
		}
		c.Out.OK()
	}
}

// swap leaves watches, waiters and policies with their database's number, as connections stay with theirs.
func (k handlers) swap(c *command.Call, swap keyspace.Swap) {
	c.WeighChange(swapSteps)
	k.Watches.Swap(c, swap)
	c.Keys.Swap(swap)
	k.Queues.Swap(c, swap)
	k.Lines.TouchDatabase(c, swap.A)
	k.Lines.TouchDatabase(c, swap.B)
}
