package list

import (
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list/deque"
	"raftlist/fsm/wait"
)

func (h *handlers) pop(end deque.End) func(*command.Call) {
	return func(c *command.Call) {
		if len(c.Args) > 3 {
			c.Out.Error(c.Row.ArityError())
			return
		}
		count, counted := 1, len(c.Args) == 3
		if counted {
			var ok bool
			if count, ok = c.Count(0, c.Args[2], "ERR value is out of range, must be positive"); !ok {
				return
			}
		}
		item, ok := Find(c, c.Args[1])
		switch count = min(count, item.Len()); {
		case !ok:
		case item == nil && counted:
			c.Out.NullArray()
		case item == nil:
			c.Out.Null()
		case !counted:
			h.popIntoReply(c, item, end, 1)
		case ReplyHolds(c, Of(item), end, count, 0):
			c.Out.Array(count)
			h.popIntoReply(c, item, end, count)
		}
	}
}

func (h *handlers) blockingPop(end deque.End) func(*command.Call) {
	return func(c *command.Call) {
		last := len(c.Args) - 1
		timeout, ok := wait.Timeout(c, c.Args[last])
		if !ok {
			return
		}
		if item := firstListOrWait(c, c.Args[1:last], timeout); item != nil {
			c.Out.Array(2)
			c.Out.BulkString(item.Name)
			h.popIntoReply(c, item, end, 1)
		}
	}
}

// popMany is LMPOP and BLMPOP.
func (h *handlers) popMany(c *command.Call) {
	names, end, count, ok := popManyArguments(c, c.Args[c.Row.Keys.CountAt:])
	if !ok {
		return
	}
	timeout, ok := timeoutAt(c, 1)
	if !ok {
		return
	}
	item := firstListOrWait(c, names, timeout)
	if count = min(count, item.Len()); item != nil && ReplyHolds(c, Of(item), end, count, 0) {
		c.Out.Array(2)
		c.Out.BulkString(item.Name)
		c.Out.Array(count)
		h.popIntoReply(c, item, end, count)
	}
}

// popManyArguments reads from numkeys on.
func popManyArguments(c *command.Call, args [][]byte) (names [][]byte, end deque.End, count int, ok bool) {
	keys, ok := c.Count(1, args[0], "ERR numkeys should be greater than 0")
	if !ok {
		return nil, end, 0, false
	}
	if keys > len(args)-2 {
		c.Out.Error(command.ErrSyntax)
		return nil, end, 0, false
	}
	names, options, count := args[1:1+keys], args[2+keys:], 1
	end, ok = readEnd(c, args[1+keys])
	if ok && len(options) >= 2 && command.IsWord(options[0], "count") {
		count, ok = c.Count(1, options[1], errCountNotPositive)
		options = options[2:]
	}
	if ok && len(options) > 0 {
		c.Out.Error(command.ErrSyntax)
		ok = false
	}
	return names, end, count, ok
}

// timeoutAt reads the timeout that only the blocking form of a command has.
func timeoutAt(c *command.Call, position int) (millis int64, ok bool) {
	if !c.Row.Is(command.Blocking) {
		return 0, true
	}
	return wait.Timeout(c, c.Args[position])
}

// firstListOrWait returns the first of the lists that has elements. If it returns nil, it has answered or waits.
func firstListOrWait(c *command.Call, names [][]byte, timeoutMillis int64) *keyspace.Item {
	blocking := c.Row.Is(command.Blocking)
	for _, name := range names {
		item, ok := Find(c, name)
		if !ok {
			return nil
		}
		if item == nil {
			continue
		}
		if blocking && c.MustYield(item) {
			break
		}
		return item
	}
	if blocking && c.MayWait() {
		c.Wait(names, Kind, 1, timeoutMillis)
	} else {
		c.Out.NullArray()
	}
	return nil
}

// popIntoReply writes and removes count elements at an end.
func (h *handlers) popIntoReply(c *command.Call, item *keyspace.Item, end deque.End, count int) {
	if count == 0 {
		return
	}
	for _, value := range Of(item).Walk(end, 0, count) {
		c.Out.Bulk(value)
	}
	h.trimElements(c, item, end, count)
}

func putBackPop(end deque.End) func(args, replied [][]byte) [][][]byte {
	return func(args, replied [][]byte) [][][]byte { return pushesBack(args[1], end, replied) }
}

func putBackBlockingPop(end deque.End) func(args, replied [][]byte) [][][]byte {
	return func(_, replied [][]byte) [][][]byte { return pushesBack(replied[0], end, replied[1:]) }
}

// putBackPopMany trusts the arguments, since the pop succeeded.
func putBackPopMany(countAt int) func(args, replied [][]byte) [][][]byte {
	return func(args, replied [][]byte) [][][]byte {
		keys, _ := command.ParseInt(args[countAt])
		end, _ := parseEnd(args[countAt+int(keys)+1])
		return pushesBack(replied[0], end, replied[1:])
	}
}

// pushesBack returns the commands that restore elements, given in the order they were popped.
func pushesBack(name []byte, end deque.End, popped [][]byte) [][][]byte {
	if end == deque.Right {
		return command.PutBackEach("rpush", name, popped)
	}
	return command.PutBackEach("lpush", name, popped)
}
