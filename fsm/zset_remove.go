package fsm

import (
	"slices"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/zset"
)

func sortedSetRemove(c *call) {
	item, ok := c.findSortedSet()
	if !ok {
		return
	}
	var removed int64
	for _, member := range c.args[2:] {
		if score, found := scoreOf(item, member); found {
			if removed++; removed == 1 {
				item = c.keys.Edit(item)
			}
			c.weighPlacing(item, member, score)
			sortedSetOf(item).Remove(member)
		}
	}
	c.out.Int(removed)
}

func sortedSetRemoveRange(by rangeBasis) func(*call) {
	return func(c *call) {
		if span, ok := c.sortedSetSpan(by, false); ok {
			c.removeRanks(span)
			c.out.Int(int64(span.count))
		}
	}
}

func (c *call) removeRanks(span elementSpan) {
	if span.count > 0 {
		set := sortedSetOf(c.keys.Edit(span.item))
		before := set.Bytes()
		if span.count < set.Len() {
			c.weighChange(span.count * lookupSteps(set.Len()) / 2)
		}
		set.RemoveRanks(span.first, span.count)
		c.spend(span.count*sortedSetSteps + int((before-set.Bytes())/bytesPerStep))
	}
}

func sortedSetPop(c *call) {
	if len(c.args) > 3 {
		c.out.Error(errSyntax)
		return
	}
	count, counted := 1, len(c.args) == 3
	if counted {
		var ok bool
		if count, ok = c.countFrom(0, c.args[2], "ERR value is out of range, must be positive"); !ok {
			return
		}
	}
	item, ok := c.findSortedSet()
	switch count = min(count, lengthOf(item)); {
	case !ok:
	case count == 0:
		c.out.Array(0)
	case !counted:
		c.out.Array(2)
		c.popLowest(item, 1, c.writeScored)
	case c.replyHoldsLowest(sortedSetOf(item), count):
		c.startScoredList(count)
		c.popLowest(item, count, c.writeListedScored)
	}
}

func sortedSetBlockingPop(c *call) {
	names := c.args[1 : len(c.args)-1]
	timeout, ok := c.timeout(c.args[len(c.args)-1])
	var item *keyspace.Item
	for i := 0; i < len(names) && ok && item == nil; i++ {
		item, ok = c.findKind(names[i], keyspace.SortedSet)
	}
	switch {
	case !ok:
	case item != nil && !c.mustYield(item):
		c.out.Array(3)
		c.out.BulkString(item.Name)
		c.popLowest(item, 1, c.writeScored)
	case c.mayWait():
		c.wait(names, keyspace.SortedSet, 1, timeout)
	default:
		c.out.NullArray()
	}
}

func (c *call) popLowest(item *keyspace.Item, count int, write func(zset.Entry)) {
	for e := range sortedSetOf(item).Walk(0, count, false) {
		write(e)
	}
	c.removeRanks(elementSpan{item, 0, count})
}

// replyHoldsLowest is replyHolds for the lowest members of a sorted set.
func (c *call) replyHoldsLowest(set *zset.Set, count int) bool {
	const scoreAndFramingBytes = 80
	room := c.replyLimit - c.out.Size()
	for e := range set.Walk(0, count, false) {
		if room -= len(e.Member) + scoreAndFramingBytes; room < 0 && count > 1 {
			c.refuseReply()
			return false
		}
	}
	return true
}

func undoSortedSetPop(args, replied [][]byte) [][][]byte { return addsBack(args[1], replied) }

func undoSortedSetBlockingPop(_, replied [][]byte) [][][]byte {
	return addsBack(replied[0], replied[1:])
}

// addsBack returns the commands that restore popped members, each of which is followed by its
// score. A member that was added again meanwhile keeps its newer score.
func addsBack(name []byte, popped [][]byte) (commands [][][]byte) {
	// Charging for each pair also keeps a command well within MaxArguments.
	const commandBytes, pairCost = 1 << 20, 40
	room := 0
	for pair := range slices.Chunk(popped[:len(popped)&^1], 2) {
		cost := len(pair[0]) + pairCost
		if cost > room {
			commands, room = append(commands, [][]byte{[]byte("zadd"), name, []byte("nx")}), commandBytes
		}
		last := len(commands) - 1
		commands[last], room = append(commands[last], pair[1], pair[0]), room-cost
	}
	return commands
}
