package fsm

import (
	"iter"

	"raftlist/fsm/deque"
	"raftlist/fsm/grow"
	"raftlist/fsm/keyspace"
)

func listLength(c *call) {
	if item, ok := c.findList(c.args[1]); ok {
		c.out.Int(int64(lengthOf(item)))
	}
}

func listIndex(c *call) {
	item, ok := c.findList(c.args[1])
	if !ok {
		return
	}
	if item == nil {
		c.out.Null()
		return
	}
	index, ok := c.integer(c.args[2])
	if !ok {
		return
	}
	if index = fromLeft(index, lengthOf(item)); index < 0 || index >= int64(lengthOf(item)) {
		c.out.Null()
		return
	}
	c.weigh(lookupSteps(lengthOf(item)))
	value, _ := listOf(item).At(int(index))
	c.out.Bulk(value)
}

func listRange(c *call) {
	span, ok := c.listSpan()
	if !ok {
		return
	}
	if c.out.Array(span.count); span.count == 0 {
		return
	}
	c.weigh(lookupSteps(lengthOf(span.item)) + 2*span.count)
	for _, value := range listOf(span.item).Walk(deque.Left, span.first, span.count) {
		if c.out.Bulk(value); c.replyFull() {
			return
		}
	}
}

// positionQuery is what LPOS asks. A count or maxLength of 0 is no limit.
type positionQuery struct {
	value                  []byte
	from                   deque.End
	rank, count, maxLength int
	wantsArray             bool
}

func (c *call) positionQuery() (q positionQuery, ok bool) {
	q = positionQuery{value: c.args[2], rank: 1, count: 1}
	for options := c.args[3:]; len(options) > 0; options = options[2:] {
		switch hasValue := len(options) > 1; {
		case hasValue && isWord(options[0], "rank"):
			if q.from, q.rank, ok = c.countFromEnd(options[1]); ok && q.rank == 0 {
				c.out.Error("ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... " +
					"or use negative to start from the end of the list")
				return q, false
			}
		case hasValue && isWord(options[0], "count"):
			q.count, ok = c.countFrom(0, options[1], "ERR COUNT can't be negative")
			q.wantsArray = true
		case hasValue && isWord(options[0], "maxlen"):
			q.maxLength, ok = c.countFrom(0, options[1], "ERR MAXLEN can't be negative")
		default:
			c.out.Error(errSyntax)
			return q, false
		}
		if !ok {
			return q, false
		}
	}
	return q, true
}

// matches yields the indexes that the query asks for. The item may be nil.
func (q positionQuery) matches(c *call, item *keyspace.Item) iter.Seq[int] {
	return func(yield func(int) bool) {
		if item == nil {
			return
		}
		seen, sought := 0, deque.Sought{Value: q.value}
		defer func() { c.weigh(sought.Steps) }()
		for index, value := range listOf(item).Walk(q.from, 0, zeroMeansAll(q.maxLength)) {
			if c.estimate(1); !sought.Equals(value) {
				continue
			}
			if seen++; seen >= q.rank && (!yield(index) || seen-q.rank+1 == q.count) {
				return
			}
		}
	}
}

func listPositions(c *call) {
	q, ok := c.positionQuery()
	if !ok {
		return
	}
	item, ok := c.findList(c.args[1])
	if !ok {
		return
	}
	// An array's length goes before its items, so they are first written only to be counted against the limit.
	start := c.out.Mark()
	var indexes []int
	for index := range q.matches(c, item) {
		if c.out.Int(int64(index)); c.replyFull() || !q.wantsArray {
			return
		}
		indexes = grow.Append(indexes, index)
	}
	if c.out.Rewind(start); !q.wantsArray {
		c.out.Null()
		return
	}
	c.weigh(len(indexes) * listedSteps)
	c.out.Array(len(indexes))
	for _, index := range indexes {
		c.out.Int(int64(index))
	}
}
