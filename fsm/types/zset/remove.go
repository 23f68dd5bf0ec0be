package zset

import (
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/collection"
	"raftlist/fsm/wait"
)

func remove(c *command.Call) {
	item, ok := collection.Find(c, Kind)
	if !ok {
		return
	}
	var removed int64
	for _, member := range c.Args[2:] {
		if score, found := scoreOf(item, member); found {
			if removed++; removed == 1 {
				item = c.Keys.Edit(item)
			}
			weighPlacing(c, item, member, score)
			setOf(item).Remove(member)
		}
	}
	c.Out.Int(removed)
}

func removeRange(by rangeBasis) func(*command.Call) {
	return func(c *command.Call) {
		if span, ok := findSpan(c, by, false); ok {
			removeRanks(c, span)
			c.Out.Int(int64(span.count))
		}
	}
}

func removeRanks(c *command.Call, span rankRange) {
	if span.count > 0 {
		set := setOf(c.Keys.Edit(span.item))
		before := set.Bytes()
		if span.count < set.Len() {
			c.WeighChange(span.count * command.LookupSteps(set.Len()) / 2)
		}
		set.RemoveRanks(span.first, span.count)
		c.Spend(span.count*memberSteps + int((before-set.Bytes())/command.BytesPerStep))
	}
}

func pop(c *command.Call) {
	if len(c.Args) > 3 {
		c.Out.Error(command.ErrSyntax)
		return
	}
	count, counted := 1, len(c.Args) == 3
	if counted {
		var ok bool
		if count, ok = c.Count(0, c.Args[2], "ERR value is out of range, must be positive"); !ok {
			return
		}
	}
	item, ok := find(c)
	switch count = min(count, item.Len()); {
	case !ok:
	case count == 0:
		c.Out.Array(0)
	case !counted:
		c.Out.Array(2)
		popLowest(c, item, 1, writeScored)
	case replyHoldsLowest(c, setOf(item), count):
		startScoredList(c, count)
		popLowest(c, item, count, writeListedScored)
	}
}

func blockingPop(c *command.Call) {
	names := c.Args[1 : len(c.Args)-1]
	timeout, ok := wait.Timeout(c, c.Args[len(c.Args)-1])
	var item *keyspace.Item
	for i := 0; i < len(names) && ok && item == nil; i++ {
		item, ok = c.FindKind(names[i], Kind)
	}
	switch {
	case !ok:
	case item != nil && !c.MustYield(item):
		c.Out.Array(3)
		c.Out.BulkString(item.Name)
		popLowest(c, item, 1, writeScored)
	case c.MayWait():
		c.Wait(names, Kind, 1, timeout)
	default:
		c.Out.NullArray()
	}
}

func popLowest(c *command.Call, item *keyspace.Item, count int, write func(*command.Call, scored)) {
	for e := range setOf(item).Walk(0, count, false) {
		write(c, e)
	}
	removeRanks(c, rankRange{item, 0, count})
}

// replyHoldsLowest reports whether the reply has room for the lowest members, and answers with an error if not.
func replyHoldsLowest(c *command.Call, set *sortedSet, count int) bool {
	const scoreAndFramingBytes = 80
	room := c.ReplyRoom()
	for e := range set.Walk(0, count, false) {
		if room -= len(e.Member) + scoreAndFramingBytes; room < 0 && count > 1 {
			c.RefuseReply()
			return false
		}
	}
	return true
}

func putBackPop(args, replied [][]byte) [][][]byte { return addsBack(args[1], replied) }

func putBackBlockingPop(_, replied [][]byte) [][][]byte {
	return addsBack(replied[0], replied[1:])
}

// addsBack returns the commands that restore popped members, each of which is followed by its
// score. A member that was added again meanwhile keeps its newer score.
func addsBack(name []byte, popped [][]byte) [][][]byte {
	const pairCost = 40
	putBacks := command.PutBacks{Prefix: [][]byte{[]byte("zadd"), name, []byte("nx")}}
	for pair := range slices.Chunk(popped[:len(popped)&^1], 2) {
		putBacks.Add(len(pair[0])+pairCost, pair[1], pair[0])
	}
	return putBacks.Commands
}
