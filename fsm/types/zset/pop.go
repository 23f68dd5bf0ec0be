package zset

import (
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/wait"
)

// end is where a command starts from.
type end uint8

const (
	lowest end = iota
	highest
)

func parseEnd(arg []byte) (from end, ok bool) {
	if command.IsWord(arg, "max") {
		return highest, true
	}
	return lowest, command.IsWord(arg, "min")
}

// outermost returns so many members at the end.
func (from end) outermost(item *keyspace.Item, count int) rankRange {
	if from == highest {
		return rankRange{item, item.Len() - count, count}
	}
	return rankRange{item, 0, count}
}

func (from end) pop(c *command.Call) {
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
	item, ok := c.FindKind(c.Args[1], Kind)
	switch count = min(count, item.Len()); {
	case !ok:
	case count == 0:
		c.Out.Array(0)
	case !counted:
		c.Out.Array(2)
		from.popIntoReply(c, item, 1, writeScored)
	case from.replyHolds(c, item, count):
		startScoredList(c, count)
		from.popIntoReply(c, item, count, writeListedScored)
	}
}

func (from end) blockingPop(c *command.Call) {
	last := len(c.Args) - 1
	timeout, ok := wait.Timeout(c, c.Args[last])
	if !ok {
		return
	}
	if item := wait.First(c, Kind, c.Args[1:last], timeout); item != nil {
		c.Out.Array(3)
		c.Out.BulkString(item.Name)
		from.popIntoReply(c, item, 1, writeScored)
	}
}

// popMany is ZMPOP and BZMPOP.
func popMany(c *command.Call) {
	names, from, count, ok := wait.PopArguments(c, parseEnd)
	if !ok {
		return
	}
	timeout, ok := wait.TimeoutAt(c, 1)
	if !ok {
		return
	}
	item := wait.First(c, Kind, names, timeout)
	if count = min(count, item.Len()); item != nil && from.replyHolds(c, item, count) {
		c.Out.Array(2)
		c.Out.BulkString(item.Name)
		c.Out.Array(count)
		from.popIntoReply(c, item, count, func(c *command.Call, e scored) {
			c.Out.Array(2)
			writeScored(c, e)
		})
	}
}

func (from end) popIntoReply(c *command.Call, item *keyspace.Item, count int, write func(*command.Call, scored)) {
	span := from.outermost(item, count)
	for e := range setOf(item).Walk(span.first, count, from == highest) {
		write(c, e)
	}
	removeRanks(c, span)
}

// replyHolds reports whether the reply has room for so many members at the end, and answers with an error if not.
func (from end) replyHolds(c *command.Call, item *keyspace.Item, count int) bool {
	const scoreAndFramingBytes = 80
	if count == 1 {
		return true
	}
	room := c.ReplyRoom()
	for e := range setOf(item).Walk(from.outermost(item, count).first, count, from == highest) {
		if room -= len(e.Member) + scoreAndFramingBytes; room < 0 {
			c.RefuseReply()
			return false
		}
	}
	return true
}

func putBackPop(args, replied [][]byte) [][][]byte { return addsBack(args[1], replied) }

// putBackKeyedPop is for a reply that starts with the key.
func putBackKeyedPop(_, replied [][]byte) [][][]byte { return addsBack(replied[0], replied[1:]) }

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
