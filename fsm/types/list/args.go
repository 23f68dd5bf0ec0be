package list

import (
	"math"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list/deque"
)

func parseEnd(arg []byte) (end deque.End, ok bool) {
	if command.IsWord(arg, "right") {
		return deque.Right, true
	}
	return deque.Left, command.IsWord(arg, "left")
}

// readEnd reads LEFT or RIGHT, or answers with an error.
func readEnd(c *command.Call, arg []byte) (end deque.End, ok bool) {
	if end, ok = parseEnd(arg); !ok {
		c.Out.Error(command.ErrSyntax)
	}
	return end, ok
}

// countFromEnd reads an integer whose sign picks an end, negative for the right.
func countFromEnd(c *command.Call, arg []byte) (end deque.End, count int, ok bool) {
	count, negative, ok := c.SignedCount(arg)
	if negative {
		end = deque.Right
	}
	return end, count, ok
}

// zeroMeansAll turns a limit of 0 into none.
func zeroMeansAll(limit int) int {
	if limit == 0 {
		return math.MaxInt
	}
	return limit
}

// findSpan reads a start and a stop, and then finds the list and the part of it that they cover.
func findSpan(c *command.Call) (span elementSpan, ok bool) {
	start, ok := c.Integer(c.Args[2])
	if !ok {
		return span, false
	}
	stop, ok := c.Integer(c.Args[3])
	if !ok {
		return span, false
	}
	span.item, ok = Find(c, c.Args[1])
	span.first, span.count = command.Span(start, stop, span.item.Len())
	return span, ok
}

type elementSpan struct {
	item         *keyspace.Item
	first, count int
}
