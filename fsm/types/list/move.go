package list

import (
	"slices"

	"raftlist/fsm/block"
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list/deque"
	"raftlist/fsm/wait"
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

func (h *handlers) moveRightToLeft(c *command.Call) {
	if timeout, ok := wait.TimeoutAt(c, 3); ok {
		h.carryOut(c, move{from: deque.Right, to: deque.Left, least: 1, most: 1, timeoutMillis: timeout})
	}
}

func (h *handlers) moveOne(c *command.Call) {
	if m, ok := moveArguments(c); ok {
		h.carryOut(c, m)
	}
}

func (h *handlers) moveMany(c *command.Call) {
	m, ok := moveArguments(c)
	if howMany := c.Args[-c.Row.Arity:]; ok && len(howMany) > 0 {
		ok = howManyToMove(c, &m, howMany)
	}
	if m.wantsArray = true; ok {
		h.carryOut(c, m)
	}
}

func moveArguments(c *command.Call) (m move, ok bool) {
	m.least, m.most = 1, 1
	if m.from, ok = readEnd(c, c.Args[3]); !ok {
		return m, false
	}
	if m.to, ok = readEnd(c, c.Args[4]); !ok {
		return m, false
	}
	m.timeoutMillis, ok = wait.TimeoutAt(c, 5)
	return m, ok
}

func howManyToMove(c *command.Call, m *move, args [][]byte) (ok bool) {
	exactly := command.IsWord(args[0], "exactly")
	if len(args) != 3 || !exactly && !command.IsWord(args[0], "count") {
		c.Out.Error(command.ErrSyntax)
		return false
	}
	if m.most, ok = c.Count(1, args[1], command.ErrNoCount); !ok {
		return false
	}
	if exactly {
		m.least = m.most
	}
	if m.keepOrder = command.IsWord(args[2], "bulk"); !m.keepOrder && !command.IsWord(args[2], "obo") {
		c.Out.Error(command.ErrSyntax)
		return false
	}
	return true
}

// carryOut looks at the destination only once the source has enough, as Redis does.
func (h *handlers) carryOut(c *command.Call, m move) {
	source, ok := c.FindToTake(c.Args[1], Kind)
	blocking, enough := c.Row.Is(command.Blocking), source.Len() >= m.least
	switch {
	case !ok:
	case blocking && c.MayWait() && (!enough || c.MustYield(source)):
		c.Wait(c.Args[1:2], Kind, m.least, m.timeoutMillis)
	case !enough && m.wantsArray:
		c.Out.NullArray()
	case !enough:
		c.Out.Null()
	default:
		count := min(m.most, source.Len())
		destination, ok := Find(c, c.Args[2])
		if ok && (source == destination || h.queues.Admits(c, c.Args[2], destination, count) && h.queues.CanClaim(c, source, c.Args[2], count) && memoryHolds(c, source, destination)) && ReplyHolds(c, Of(source), m.from, count, 0) {
			h.transfer(c, m, source, destination, count)
		}
	}
}

// memoryHolds answers with an error if a move would take more memory and takes have used up theirs.
func memoryHolds(c *command.Call, source, destination *keyspace.Item) bool {
	grows := destination == nil || Of(source).Bytes() > block.Allowance && Of(destination).Bytes() < block.Allowance
	if grows && c.TakeRoom(0) <= 0 {
		c.RefuseTake()
		return false
	}
	return true
}

// transfer moves count elements, and answers with them as they stand in the destination, from the left.
func (h *handlers) transfer(c *command.Call, m move, source, destination *keyspace.Item, count int) {
	c.Weigh(count * command.ListedSteps)
	list, reversed := Of(source), m.keepOrder && m.from == m.to
	if m.wantsArray {
		c.Out.Array(count)
	}
	for _, value := range list.Walk(outermost(list, m.from, count, reversed != (m.to == deque.Left))) {
		c.Weigh(len(value) / command.CopiedBytesPerStep)
		c.Out.Bulk(value)
	}
	// No slice has an item for each element unless it must: the collector would stall the process over millions.
	pushed := list.Walk(outermost(list, m.from, count, reversed))
	if source == destination {
		values := make([][]byte, 0, count)
		for _, value := range pushed {
			values = append(values, deque.Keep(value))
		}
		h.trimElements(c, source, m.from, count)
		Add(c, c.Args[2], destination, m.to, 0, values)
		return
	}
	destination = Edit(c, c.BorrowKey(c.Args[2]), destination)
	c.NoteMove()
	tags := h.queues.Claim(c, source, destination, m.from, count)
	if reversed {
		slices.Reverse(tags)
	}
	for _, value := range pushed {
		var tag uint64
		if len(tags) > 0 {
			tag, tags = tags[0], tags[1:]
		}
		Of(destination).Push(m.to, value, tag)
	}
	Entered(c, destination, m.to, 0, count)
	h.trimElements(c, source, m.from, count) // Last, since the values were the source's memory.
}

// outermost returns the arguments for a walk over the count elements at one end: from that end, or else towards it.
func outermost(list *deque.Deque, end deque.End, count int, towards bool) (from deque.End, skip, _ int) {
	if towards {
		return deque.Left + deque.Right - end, list.Len() - count, count
	}
	return end, 0, count
}
