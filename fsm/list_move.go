package fsm

import (
	"slices"

	"raftlist/fsm/deque"
	"raftlist/fsm/keyspace"
)

// move is what LMOVE or one of its kin asks for.
type move struct {
	from, to deque.End
	// It moves as many as it can up to most, but none unless there are least.
	least, most int
	// keepOrder is BULK. Otherwise elements are pushed in the order they were popped.
	keepOrder     bool
	wantsArray    bool
	timeoutMillis int64
}

func listMoveRightToLeft(c *call) {
	if timeout, ok := c.timeoutAt(3); ok {
		c.move(move{from: deque.Right, to: deque.Left, least: 1, most: 1, timeoutMillis: timeout})
	}
}

func listMove(c *call) {
	if m, ok := c.moveArguments(); ok {
		c.move(m)
	}
}

func listMoveMany(c *call) {
	m, ok := c.moveArguments()
	if howMany := c.args[-c.command.Arity:]; ok && len(howMany) > 0 {
		ok = c.howManyToMove(&m, howMany)
	}
	if m.wantsArray = true; ok {
		c.move(m)
	}
}

func (c *call) moveArguments() (m move, ok bool) {
	m.least, m.most = 1, 1
	if m.from, ok = c.listEnd(c.args[3]); !ok {
		return m, false
	}
	if m.to, ok = c.listEnd(c.args[4]); !ok {
		return m, false
	}
	m.timeoutMillis, ok = c.timeoutAt(5)
	return m, ok
}

func (c *call) howManyToMove(m *move, args [][]byte) (ok bool) {
	exactly := isWord(args[0], "exactly")
	if len(args) != 3 || !exactly && !isWord(args[0], "count") {
		c.out.Error(errSyntax)
		return false
	}
	if m.most, ok = c.countFrom(1, args[1], errCountNotPositive); !ok {
		return false
	}
	if exactly {
		m.least = m.most
	}
	if m.keepOrder = isWord(args[2], "bulk"); !m.keepOrder && !isWord(args[2], "obo") {
		c.out.Error(errSyntax)
		return false
	}
	return true
}

// move looks at the destination only once the source has enough, as Redis does.
func (c *call) move(m move) {
	source, ok := c.findList(c.args[1])
	blocking, enough := c.command.Is(Blocking), lengthOf(source) >= m.least
	switch {
	case !ok:
	case blocking && c.mayWait() && (!enough || c.mustYield(source)):
		c.wait(c.args[1:2], keyspace.List, m.least, m.timeoutMillis)
	case !enough && m.wantsArray:
		c.out.NullArray()
	case !enough:
		c.out.Null()
	default:
		count := min(m.most, lengthOf(source))
		destination, ok := c.findList(c.args[2])
		if ok && (source == destination || c.hasRoomFor(c.args[2], destination, count) && c.canReclaimTo(source)) && c.replyHolds(listOf(source), m.from, count, 0) {
			c.transfer(m, source, destination, count)
		}
	}
}

// transfer moves count elements, and answers with them as they stand in the destination, from the left.
func (c *call) transfer(m move, source, destination *keyspace.Item, count int) {
	c.weigh(count * listedSteps)
	list, reversed := listOf(source), m.keepOrder && m.from == m.to
	if m.wantsArray {
		c.out.Array(count)
	}
	for _, value := range list.Walk(outermost(list, m.from, count, reversed != (m.to == deque.Left))) {
		c.weigh(len(value) / copiedBytesPerStep)
		c.out.Bulk(value)
	}
	// No slice has an item for each element unless it must: the collector would stall the process over millions.
	pushed := list.Walk(outermost(list, m.from, count, reversed))
	if source == destination {
		values := make([][]byte, 0, count)
		for _, value := range pushed {
			values = append(values, deque.Keep(value))
		}
		c.trimElements(source, m.from, count)
		c.addElements(c.args[2], destination, m.to, 0, values)
		return
	}
	destination = c.editList(c.borrowKey(c.args[2]), destination)
	tags := c.claimMoved(source, destination, m.from, count)
	if reversed {
		slices.Reverse(tags)
	}
	for _, value := range pushed {
		var tag uint64
		if len(tags) > 0 {
			tag, tags = tags[0], tags[1:]
		}
		listOf(destination).Push(m.to, value, tag)
	}
	c.trimElements(source, m.from, count) // Last, since the values were the source's memory.
}

// outermost returns the arguments for a walk over the count elements at one end: from that end, or else towards it.
func outermost(list *deque.Deque, end deque.End, count int, towards bool) (from deque.End, skip, _ int) {
	if towards {
		return deque.Left + deque.Right - end, list.Len() - count, count
	}
	return end, 0, count
}
