package stream

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	"raftlist/fsm/block"
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

// What work weighs, in steps. Entries are counted as if each chunk were as small as it can be.
const (
	idSteps = 8
	// searchSteps is for finding an entry, beside the processor's cache misses.
	searchSteps = 32
	// changeSteps is for changing a chunk, which may be copied or packed first.
	changeSteps         = 96
	textSteps           = 3
	trimmedBytesPerStep = 16
)

// trimSteps is the work of trimming so many bytes, most of which go a block at a time.
func trimSteps(bytes int64) int { return int(block.Resident(bytes) / trimmedBytesPerStep) }

const errNoKey = "ERR no such key"

// streamOf returns an item's stream, or nil for a nil item. To change it, pass what Keyspace.Edit or Amend returned.
func streamOf(item *keyspace.Item) *stream {
	if item == nil {
		return nil
	}
	return item.Value.(*stream)
}

// editStream also has the stream's waiters look at it again.
func editStream(c *command.Call, item *keyspace.Item) *stream {
	c.WeighWaking(item)
	return streamOf(c.Keys.Edit(item))
}

func (s *stream) searchSteps() int { return searchSteps + 2*command.LookupSteps(s.length) }

// pendingSteps is the work of finding or changing one pending entry.
func (g *group) pendingSteps() int {
	return 32 + 2*command.TreeSteps(g.pending.Len()+g.returned.Len()) + command.TreeSteps(g.consumers.Len())
}

// nameSteps is the work of finding a name among so many.
func nameSteps(count int, name []byte) int {
	return command.TreeSteps(count) + (1+bits.Len(uint(count)))*len(name)/command.BytesPerStep
}

// findGroup returns the item at a key and its group, either of which may be nil.
// It answers with an error if the key holds no stream.
func findGroup(c *command.Call, key, name []byte) (item *keyspace.Item, g *group, ok bool) {
	if item, ok = c.FindKind(key, Kind); item == nil {
		return nil, nil, ok
	}
	s := streamOf(item)
	if !c.Afford(2 * nameSteps(s.groups.Len(), name)) {
		return nil, nil, false
	}
	g, _ = s.groups.Get(command.BorrowText(name))
	return item, g, true
}

// needGroup is findGroup for a command that fails without one. It returns a nil group if it has answered.
func needGroup(c *command.Call, key, name []byte, errorEnding string) (*keyspace.Item, *group) {
	item, g, ok := findGroup(c, key, name)
	if ok && g == nil {
		c.Out.Error(fmt.Sprintf("NOGROUP No such key '%s' or consumer group '%s'%s", upToNul(key), upToNul(name), errorEnding))
	}
	return item, g
}

// editGroup breaks no watch: in Redis, no change to a group does.
func editGroup(c *command.Call, item *keyspace.Item, g *group) groupEditor {
	c.WeighChange(changeSteps)
	return streamOf(c.Keys.Amend(item)).edit(g)
}

func findConsumer(c *command.Call, g *group, name []byte) *consumer {
	c.Weigh(2 * nameSteps(g.consumers.Len(), name))
	return g.consumerNamed(command.BorrowText(name))
}

// A new worker must be able to drain a stream at the memory limit. So a consumer needs
// no room, unless its name is longer than this or its group has so many already.
const (
	freeNameBytes = 256
	freeConsumers = 10_000
)

// roomToJoin is the room that a consumer needs in order to read or claim.
func roomToJoin(c *command.Call, g *group, name []byte) int64 {
	if len(name) <= freeNameBytes && g.consumers.Len() < freeConsumers || findConsumer(c, g, name) != nil {
		return 0
	}
	return consumerCost + int64(len(name))
}

func fits(c *command.Call, bytes int64) bool { return bytes == 0 || c.Fits(bytes) }

// join returns a consumer, which it creates if need be, and notes that it was seen.
func join(c *command.Call, e groupEditor, name []byte) serial {
	who := findConsumer(c, e.group, name)
	if who == nil {
		c.WeighChange(changeSteps + len(name)/command.CopiedBytesPerStep)
		return e.addConsumer(string(name), activity{c.Now, never})
	}
	if who.seenAt != c.Now {
		e.setActivity(who.serial, activity{c.Now, who.activeAt})
	}
	return who.serial
}

func refuseOptions(c *command.Call) {
	const quotedBytes = 128
	parent, _, _ := strings.Cut(c.Row.Name, "|")
	c.Out.Error(fmt.Sprintf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.",
		c.Args[1][:min(len(c.Args[1]), quotedBytes)], strings.ToUpper(parent)))
}

// readInteger is Call.Integer with an error of the caller's.
func readInteger(c *command.Call, arg []byte, refusal string) (int64, bool) {
	n, ok := command.ParseInt(arg)
	if !ok {
		c.Out.Error(refusal)
	}
	return n, ok
}

// countOrAll is for the options in which a count of 0 means no limit.
func countOrAll(count int64) int {
	if count <= 0 {
		return math.MaxInt
	}
	return int(count)
}
