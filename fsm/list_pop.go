package fsm

import (
	"slices"

	"raftlist/fsm/deque"
	"raftlist/fsm/keyspace"
)

func listPop(end deque.End) func(*call) {
	return func(c *call) {
		if len(c.args) > 3 {
			c.out.Error(c.command.ArityError())
			return
		}
		count, counted := 1, len(c.args) == 3
		if counted {
			var ok bool
			if count, ok = c.countFrom(0, c.args[2], "ERR value is out of range, must be positive"); !ok {
				return
			}
		}
		item, ok := c.findList(c.args[1])
		switch count = min(count, lengthOf(item)); {
		case !ok:
		case item == nil && counted:
			c.out.NullArray()
		case item == nil:
			c.out.Null()
		case !counted:
			c.popIntoReply(item, end, 1)
		case c.replyHolds(listOf(item), end, count, 0):
			c.out.Array(count)
			c.popIntoReply(item, end, count)
		}
	}
}

func listBlockingPop(end deque.End) func(*call) {
	return func(c *call) {
		last := len(c.args) - 1
		timeout, ok := c.timeout(c.args[last])
		if !ok {
			return
		}
		if item := c.firstListOrWait(c.args[1:last], timeout); item != nil {
			c.out.Array(2)
			c.out.BulkString(item.Name)
			c.popIntoReply(item, end, 1)
		}
	}
}

// listPopMany is LMPOP and BLMPOP.
func listPopMany(c *call) {
	names, end, count, ok := c.popManyArguments(c.args[c.command.Keys.CountAt:])
	if !ok {
		return
	}
	timeout, ok := c.timeoutAt(1)
	if !ok {
		return
	}
	item := c.firstListOrWait(names, timeout)
	if count = min(count, lengthOf(item)); item != nil && c.replyHolds(listOf(item), end, count, 0) {
		c.out.Array(2)
		c.out.BulkString(item.Name)
		c.out.Array(count)
		c.popIntoReply(item, end, count)
	}
}

// popManyArguments reads from numkeys on.
func (c *call) popManyArguments(args [][]byte) (names [][]byte, end deque.End, count int, ok bool) {
	keys, ok := c.countFrom(1, args[0], "ERR numkeys should be greater than 0")
	if !ok {
		return nil, end, 0, false
	}
	if keys > len(args)-2 {
		c.out.Error(errSyntax)
		return nil, end, 0, false
	}
	names, options, count := args[1:1+keys], args[2+keys:], 1
	end, ok = c.listEnd(args[1+keys])
	if ok && len(options) >= 2 && isWord(options[0], "count") {
		count, ok = c.countFrom(1, options[1], errCountNotPositive)
		options = options[2:]
	}
	if ok && len(options) > 0 {
		c.out.Error(errSyntax)
		ok = false
	}
	return names, end, count, ok
}

// timeoutAt reads the timeout that only the blocking form of a command has.
func (c *call) timeoutAt(position int) (millis int64, ok bool) {
	if !c.command.Is(Blocking) {
		return 0, true
	}
	return c.timeout(c.args[position])
}

// firstListOrWait returns the first of the lists that has elements. If it returns nil, it has answered or waits.
func (c *call) firstListOrWait(names [][]byte, timeoutMillis int64) *keyspace.Item {
	blocking := c.command.Is(Blocking)
	for _, name := range names {
		item, ok := c.findList(name)
		if !ok {
			return nil
		}
		if item == nil {
			continue
		}
		if blocking && c.mustYield(item) {
			break
		}
		return item
	}
	if blocking && c.mayWait() {
		c.wait(names, keyspace.List, 1, timeoutMillis)
	} else {
		c.out.NullArray()
	}
	return nil
}

// popIntoReply writes and removes count elements at an end.
func (c *call) popIntoReply(item *keyspace.Item, end deque.End, count int) {
	if count == 0 {
		return
	}
	for _, value := range listOf(item).Walk(end, 0, count) {
		c.out.Bulk(value)
	}
	c.trimElements(item, end, count)
}

func undoPop(end deque.End) func(args, replied [][]byte) [][][]byte {
	return func(args, replied [][]byte) [][][]byte { return pushesBack(args[1], end, replied) }
}

func undoBlockingPop(end deque.End) func(args, replied [][]byte) [][][]byte {
	return func(_, replied [][]byte) [][][]byte { return pushesBack(replied[0], end, replied[1:]) }
}

// undoPopMany trusts the arguments, since the pop succeeded.
func undoPopMany(countAt int) func(args, replied [][]byte) [][][]byte {
	return func(args, replied [][]byte) [][][]byte {
		keys, _ := parseInt(args[countAt])
		end, _ := parseEnd(args[countAt+int(keys)+1])
		return pushesBack(replied[0], end, replied[1:])
	}
}

// pushesBack returns the commands that restore elements, given in the order they were popped.
func pushesBack(name []byte, end deque.End, popped [][]byte) (commands [][][]byte) {
	// Charging for each element also keeps a command well within MaxArguments.
	const commandBytes, elementCost = 1 << 20, 8
	push, room := []byte("lpush"), 0
	if end == deque.Right {
		push = []byte("rpush")
	}
	for _, value := range slices.Backward(popped) {
		cost := len(value) + elementCost
		if cost > room {
			commands, room = append(commands, [][]byte{push, name}), commandBytes
		}
		last := len(commands) - 1
		commands[last], room = append(commands[last], value), room-cost
	}
	return commands
}
