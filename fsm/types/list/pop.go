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
		item, ok := c.FindToTake(c.Args[1], Kind)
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
		if item := wait.First(c, Kind, c.Args[1:last], timeout); item != nil {
			c.Out.Array(2)
			c.Out.BulkString(item.Name)
			h.popIntoReply(c, item, end, 1)
		}
	}
}

// popMany is LMPOP and BLMPOP.
func (h *handlers) popMany(c *command.Call) {
	names, end, count, ok := wait.PopArguments(c, parseEnd)
	if !ok {
		return
	}
	timeout, ok := wait.TimeoutAt(c, 1)
	if !ok {
		return
	}
	item := wait.First(c, Kind, names, timeout)
	if count = min(count, item.Len()); item != nil && ReplyHolds(c, Of(item), end, count, 0) {
		c.Out.Array(2)
		c.Out.BulkString(item.Name)
		c.Out.Array(count)
		h.popIntoReply(c, item, end, count)
	}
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
