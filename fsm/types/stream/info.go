package stream

import (
	"iter"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

// GroupStats describes a consumer group.
type GroupStats struct {
	Name               string
	Consumers, Pending int
	// Lag is how many entries the group has yet to read. Deletions can make that unknown.
	Lag      int64
	LagKnown bool
}

// Groups yields the groups of an item of this Kind, in the order of their names. It changes nothing.
func Groups(item *keyspace.Item) iter.Seq[GroupStats] {
	return func(yield func(GroupStats) bool) {
		s := streamOf(item)
		s.groups.Scan(func(name string, g *group) bool {
			lag, known := s.lag(g)
			return yield(GroupStats{name, g.consumers.Len(), g.pending.Len(), lag, known})
		})
	}
}

// fields writes the pairs of a map.
type fields struct{ *command.Call }

func startFields(c *command.Call, count int) fields {
	c.Weigh(count * command.ListedSteps)
	c.Out.Map(count)
	return fields{c}
}

func (f fields) text(name, value string) {
	f.Out.BulkString(name)
	f.Out.BulkString(value)
}

func (f fields) number(name string, value int64) { f.numberIf(name, value, true) }

func (f fields) count(name string, value int) { f.number(name, int64(value)) }

func (f fields) numberIf(name string, value int64, known bool) {
	if f.Out.BulkString(name); known {
		f.Out.Int(value)
	} else {
		f.Out.Null()
	}
}

func (f fields) id(name string, value entryID) {
	f.Out.BulkString(name)
	writeID(f.Call, value)
}

func (f fields) entry(name string, s *stream, id entryID) {
	if f.Out.BulkString(name); s.length == 0 {
		f.Out.Null()
	} else {
		f.Weigh(s.searchSteps())
		writeEntry(f.Call, id, s.get(id))
	}
}

func (f fields) progress(s *stream, g *group) {
	f.id("last-delivered-id", g.last)
	f.numberIf("entries-read", g.read, g.read != unknown)
	lag, known := s.lag(g)
	f.numberIf("lag", lag, known)
}

// writeEach writes an array of the first count items, which must exist, as far as the reply has room.
func writeEach[T any](c *command.Call, items iter.Seq[T], count int, write func(T)) {
	c.Out.Array(count)
	for item := range items {
		if count--; count < 0 || c.ReplyFull() {
			return
		}
		write(item)
	}
}

func (s *stream) eachGroup(yield func(*group) bool) {
	s.groups.Scan(func(_ string, g *group) bool { return yield(g) })
}

// namedStream returns the stream that a subcommand names, or nil if it has answered.
func namedStream(c *command.Call) *stream {
	item, ok := c.FindKind(c.Args[2], Kind)
	if ok && item == nil {
		c.Out.Error(errNoKey)
	}
	return streamOf(item)
}

func describeGroups(c *command.Call) {
	if s := namedStream(c); s != nil {
		writeEach(c, s.eachGroup, s.groups.Len(), func(g *group) {
			f := startFields(c, 6)
			f.text("name", g.name)
			f.count("consumers", g.consumers.Len())
			f.count("pending", g.pending.Len())
			f.progress(s, g)
		})
	}
}

func describeConsumers(c *command.Call) {
	if _, g := namedGroup(c, errNoKey); g != nil {
		writeEach(c, g.eachConsumer, g.consumers.Len(), func(who *consumer) {
			f := startFields(c, 4)
			f.text("name", who.name)
			f.count("pending", who.pending.Len())
			f.number("idle", max(c.Now-who.seenAt, 0))
			if who.activeAt == never {
				f.number("inactive", never)
			} else {
				f.number("inactive", max(c.Now-who.activeAt, 0))
			}
		})
	}
}

func describeStream(c *command.Call) {
	const defaultCount = 10
	s, options := namedStream(c), c.Args[3:]
	switch {
	case s == nil:
	case len(options) == 0:
		f := startStreamFields(c, s, 3)
		f.count("groups", s.groups.Len())
		f.entry("first-entry", s, s.firstID())
		f.entry("last-entry", s, s.lastID())
	case len(options) == 1 && command.IsWord(options[0], "full"):
		describeFully(c, s, defaultCount)
	case len(options) == 3 && command.IsWord(options[0], "full") && command.IsWord(options[1], "count"):
		if count, ok := c.Integer(options[2]); ok && count < 0 {
			describeFully(c, s, defaultCount)
		} else if ok {
			describeFully(c, s, countOrAll(count))
		}
	default:
		refuseOptions(c)
	}
}

// startStreamFields writes the fields that both forms have, ahead of so many more.
func startStreamFields(c *command.Call, s *stream, more int) fields {
	// There is no radix tree, and real chunks differ between nodes. So these are what Redis would have for small entries.
	const entriesPerKey = 100
	keys := (s.length + entriesPerKey - 1) / entriesPerKey
	f := startFields(c, 7+more)
	f.count("length", s.length)
	f.count("radix-tree-keys", keys)
	f.count("radix-tree-nodes", keys+1)
	f.id("last-generated-id", s.last)
	f.id("max-deleted-entry-id", s.maxDeleted)
	f.number("entries-added", s.added)
	f.id("recorded-first-entry-id", s.firstID())
	return f
}

// describeFully lists at most so many entries, and as many pending ones for each group and each consumer.
func describeFully(c *command.Call, s *stream, most int) {
	size := budget{call: c}
	count, ok := size.addSpan(s, everything, upwards, most)
	if !ok {
		return
	}
	startStreamFields(c, s, 2)
	c.Out.BulkString("entries")
	writeEntries(c, s, everything, upwards, count)
	c.Out.BulkString("groups")
	writeEach(c, s.eachGroup, s.groups.Len(), func(g *group) {
		f := startFields(c, 7)
		f.text("name", g.name)
		f.progress(s, g)
		f.count("pel-count", g.pending.Len())
		c.Out.BulkString("pending")
		writeEach(c, g.pendingIn(everything, nil), min(g.pending.Len(), most), func(p pendingEntry) { writePending(c, g, p, p.deliveredAt) })
		c.Out.BulkString("consumers")
		writeEach(c, g.eachConsumer, g.consumers.Len(), func(who *consumer) { describeConsumerFully(c, g, who, most) })
	})
}

func describeConsumerFully(c *command.Call, g *group, who *consumer, most int) {
	f := startFields(c, 5)
	f.text("name", who.name)
	f.number("seen-time", who.seenAt)
	f.number("active-time", who.activeAt)
	f.count("pel-count", who.pending.Len())
	c.Out.BulkString("pending")
	writeEach(c, g.pendingIn(everything, who), min(who.pending.Len(), most), func(p pendingEntry) {
		c.Weigh(command.ListedSteps + command.TreeSteps(g.pending.Len()))
		c.Out.Array(3)
		writeID(c, p.id)
		c.Out.Int(p.deliveredAt)
		c.Out.Int(p.deliveries)
	})
}
