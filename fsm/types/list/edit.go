package list

import (
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list/deque"
)

func (h *handlers) push(end deque.End, create bool) func(*command.Call) {
	return func(c *command.Call) {
		switch item, ok := Find(c, c.Args[1]); {
		case !ok:
		case item == nil && !create:
			c.Out.Int(0)
		case h.queues.Admits(c, c.Args[1], item, len(c.Args)-2):
			c.Out.Int(int64(Add(c, c.Args[1], item, end, 0, c.Args[2:])))
		}
	}
}

func (h *handlers) insert(c *command.Call) {
	after := command.IsWord(c.Args[2], "after")
	if !after && !command.IsWord(c.Args[2], "before") {
		c.Out.Error(command.ErrSyntax)
		return
	}
	item, ok := Find(c, c.Args[1])
	if !ok {
		return
	}
	if item == nil {
		c.Out.Int(0)
		return
	}
	if !(reach{deque.Left, c.Args[3], 1, item.Len()}).allows(c, item) {
		return
	}
	index, found := search(c, item, deque.Left, c.Args[3])
	if !found {
		c.Out.Int(-1)
		return
	}
	if after {
		index++
	}
	if h.queues.Admits(c, c.Args[1], item, 1) {
		WeighEdit(c, item, index, len(c.Args[4]))
		c.Out.Int(int64(Add(c, c.Args[1], item, deque.Left, index, c.Args[4:])))
	}
}

// search returns the index of the element nearest to an end that equals value.
func search(c *command.Call, item *keyspace.Item, from deque.End, value []byte) (index int, found bool) {
	passed, sought := item.Len(), deque.Sought{Value: value}
	if index, found = Of(item).Find(from, &sought); found {
		passed = from.Index(index, passed)
	}
	c.Estimate(passed)
	weighSearch(c, item, &sought)
	return index, found
}

func (h *handlers) set(c *command.Call) {
	item, ok := Find(c, c.Args[1])
	if !ok {
		return
	}
	if item == nil {
		c.Out.Error("ERR no such key")
		return
	}
	index, ok := c.Integer(c.Args[2])
	if !ok {
		return
	}
	if index = command.FromLeft(index, item.Len()); index < 0 || index >= int64(item.Len()) {
		c.Out.Error("ERR index out of range")
		return
	}
	WeighEdit(c, item, int(index), len(c.Args[3]))
	h.removeElements(c, item, func(list *listValue, untag func(uint64)) { untag(list.Set(int(index), c.Args[3])) })
	c.Out.OK()
}

// trim counts as a change even if it removes nothing, as in Redis.
func (h *handlers) trim(c *command.Call) {
	span, ok := findSpan(c)
	if !ok {
		return
	}
	if span.item != nil {
		h.removeElements(c, span.item, func(list *listValue, untag func(uint64)) {
			c.Weigh(c.SeekSteps(span.item.Key, span.first, list.Len(), list.Deque.Bytes()))
			list.trim(c, deque.Left, span.first, untag)
			c.Weigh(c.SeekSteps(span.item.Key, span.count, list.Len(), list.Deque.Bytes()))
			list.trim(c, deque.Right, list.Len()-span.count, untag)
		})
	}
	c.Out.OK()
}

func (h *handlers) remove(c *command.Call) {
	from, limit, ok := countFromEnd(c, c.Args[2])
	if !ok {
		return
	}
	item, ok := Find(c, c.Args[1])
	if !ok || !(reach{from, c.Args[3], zeroMeansAll(limit), item.Len()}).allows(c, item) {
		return
	}
	removed := 0
	if item != nil {
		if index, found := search(c, item, from, c.Args[3]); found {
			if limit != 1 {
				c.Estimate(item.Len())
			}
			WeighEdit(c, item, index, len(c.Args[3]))
			sought := deque.Sought{Value: c.Args[3]}
			h.removeElements(c, item, func(list *listValue, untag func(uint64)) {
				removed = list.removeEqual(c, from, index, &sought, zeroMeansAll(limit), untag)
			})
			weighSearch(c, item, &sought)
			c.Weigh(removed * command.ListedSteps)
		}
	}
	c.Out.Int(int64(removed))
}
