package fsm

import (
	"math"

	"raftlist/fsm/deque"
	"raftlist/fsm/keyspace"
)

const errCountNotPositive = "ERR count should be greater than 0"

func parseEnd(arg []byte) (end deque.End, ok bool) {
	if isWord(arg, "right") {
		return deque.Right, true
	}
	return deque.Left, isWord(arg, "left")
}

// listEnd reads LEFT or RIGHT, or answers with an error.
func (c *call) listEnd(arg []byte) (end deque.End, ok bool) {
	if end, ok = parseEnd(arg); !ok {
		c.out.Error(errSyntax)
	}
	return end, ok
}

// countFrom reads an integer no less than least, or answers with refusal.
func (c *call) countFrom(least int64, arg []byte, refusal string) (count int, ok bool) {
	n, ok := parseInt(arg)
	if !ok || n < least {
		c.out.Error(refusal)
		return 0, false
	}
	return int(min(n, math.MaxInt)), true
}

// countFromEnd reads an integer whose sign picks an end, negative for the right.
func (c *call) countFromEnd(arg []byte) (end deque.End, count int, ok bool) {
	n, ok := c.integer(arg)
	if ok && n == math.MinInt64 {
		c.out.Error("ERR value is out of range, value must between -9223372036854775807 and 9223372036854775807")
		return end, 0, false
	}
	if n < 0 {
		end, n = deque.Right, -n
	}
	return end, int(min(n, math.MaxInt)), ok
}

// zeroMeansAll turns a limit of 0 into none.
func zeroMeansAll(limit int) int {
	if limit == 0 {
		return math.MaxInt
	}
	return limit
}

// fromLeft resolves an index that counts from the right if negative. The result may be out of range.
func fromLeft(index int64, length int) int64 {
	if index < 0 {
		return index + int64(length)
	}
	return index
}

// listSpan reads a start and a stop, and then finds the list and the part of it that they cover.
func (c *call) listSpan() (span elementSpan, ok bool) {
	start, ok := c.integer(c.args[2])
	if !ok {
		return span, false
	}
	stop, ok := c.integer(c.args[3])
	if !ok {
		return span, false
	}
	span.item, ok = c.findList(c.args[1])
	length := lengthOf(span.item)
	start, stop = max(fromLeft(start, length), 0), min(fromLeft(stop, length), int64(length)-1)
	if start <= stop {
		span.first, span.count = int(start), int(stop-start+1)
	}
	return span, ok
}

type elementSpan struct {
	item         *keyspace.Item
	first, count int
}
