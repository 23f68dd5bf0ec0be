package fsm

import (
	"raftlist/fsm/deque"
	"raftlist/fsm/keyspace"
)

func listPush(end deque.End, create bool) func(*call) {
	return func(c *call) {
		switch item, ok := c.findList(c.args[1]); {
		case !ok:
		case item == nil && !create:
			c.out.Int(0)
		case c.hasRoomFor(c.args[1], item, len(c.args)-2):
			c.out.Int(int64(c.addElements(c.args[1], item, end, 0, c.args[2:])))
		}
	}
}

func listInsert(c *call) {
	after := isWord(c.args[2], "after")
	if !after && !isWord(c.args[2], "before") {
		c.out.Error(errSyntax)
		return
	}
	item, ok := c.findList(c.args[1])
	if !ok {
		return
	}
	if item == nil {
		c.out.Int(0)
		return
	}
	index, found := c.search(item, deque.Left, c.args[3])
	if !found {
		c.out.Int(-1)
		return
	}
	if after {
		index++
	}
	if c.hasRoomFor(c.args[1], item, 1) {
		c.weighListEdit(item, index, len(c.args[4]))
		c.out.Int(int64(c.addElements(c.args[1], item, deque.Left, index, c.args[4:])))
	}
}

// search returns the index of the element nearest to an end that equals value.
func (c *call) search(item *keyspace.Item, from deque.End, value []byte) (index int, found bool) {
	passed, sought := lengthOf(item), deque.Sought{Value: value}
	if index, found = listOf(item).Find(from, &sought); found {
		passed = from.Index(index, passed)
	}
	c.estimate(passed)
	c.weigh(sought.Steps)
	return index, found
}

func listSet(c *call) {
	item, ok := c.findList(c.args[1])
	if !ok {
		return
	}
	if item == nil {
		c.out.Error("ERR no such key")
		return
	}
	index, ok := c.integer(c.args[2])
	if !ok {
		return
	}
	if index = fromLeft(index, lengthOf(item)); index < 0 || index >= int64(lengthOf(item)) {
		c.out.Error("ERR index out of range")
		return
	}
	c.weighListEdit(item, int(index), len(c.args[3]))
	c.removeElements(item, func(list *deque.Deque, untag func(uint64)) { untag(list.Set(int(index), c.args[3])) })
	c.out.OK()
}

// listTrim counts as a change even if it removes nothing, as in Redis.
func listTrim(c *call) {
	span, ok := c.listSpan()
	if !ok {
		return
	}
	if span.item != nil {
		c.removeElements(span.item, func(list *deque.Deque, untag func(uint64)) {
			list.Trim(deque.Left, span.first, untag)
			list.Trim(deque.Right, list.Len()-span.count, untag)
		})
	}
	c.out.OK()
}

func listRemove(c *call) {
	from, limit, ok := c.countFromEnd(c.args[2])
	if !ok {
		return
	}
	item, ok := c.findList(c.args[1])
	if !ok {
		return
	}
	removed := 0
	if item != nil {
		if index, found := c.search(item, from, c.args[3]); found {
			if limit != 1 {
				c.estimate(lengthOf(item))
			}
			c.weighListEdit(item, index, len(c.args[3]))
			sought := deque.Sought{Value: c.args[3]}
			c.removeElements(item, func(list *deque.Deque, untag func(uint64)) {
				removed = list.RemoveEqual(from, index, &sought, zeroMeansAll(limit), untag)
			})
			c.weigh(sought.Steps + removed*listedSteps)
		}
	}
	c.out.Int(int64(removed))
}
