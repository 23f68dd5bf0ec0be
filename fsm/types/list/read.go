package list

import (
	"iter"
	"math"

	"raftlist/fsm/command"
	"raftlist/fsm/grow"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list/deque"
)

func getLength(c *command.Call) {
	if item, ok := Find(c, c.Args[1]); ok {
		c.Out.Int(int64(item.Len()))
	}
}

func getIndex(c *command.Call) {
	item, ok := Find(c, c.Args[1])
	if !ok {
		return
	}
	if item == nil {
		c.Out.Null()
		return
	}
	index, ok := c.Integer(c.Args[2])
	if !ok {
		return
	}
	if index = command.FromLeft(index, item.Len()); index < 0 || index >= int64(item.Len()) {
		c.Out.Null()
		return
	}
	c.Weigh(command.LookupSteps(item.Len()) + c.SeekSteps(item.Key, int(index), item.Len(), Of(item).Bytes()))
	value, _ := Of(item).At(int(index))
	c.Out.Bulk(value)
}

func getRange(c *command.Call) {
	span, ok := findSpan(c)
	if !ok {
		return
	}
	if span.count == 0 {
		c.Out.Array(0)
		return
	}
	list := Of(span.item)
	if !spanFits(c, list, span.first, span.count, 0) {
		return
	}
	c.Out.Array(span.count)
	c.Weigh(command.LookupSteps(list.Len()) + 2*span.count + c.SeekSteps(span.item.Key, span.first, list.Len(), list.Bytes()))
	for _, value := range list.Walk(deque.Left, span.first, span.count) {
		if c.Out.Bulk(value); c.ReplyFull() {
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

func readPositionQuery(c *command.Call) (q positionQuery, ok bool) {
	q = positionQuery{value: c.Args[2], rank: 1, count: 1}
	for options := c.Args[3:]; len(options) > 0; options = options[2:] {
		switch hasValue := len(options) > 1; {
		case hasValue && command.IsWord(options[0], "rank"):
			if q.from, q.rank, ok = countFromEnd(c, options[1]); ok && q.rank == 0 {
				c.Out.Error("ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... " +
					"or use negative to start from the end of the list")
				return q, false
			}
		case hasValue && command.IsWord(options[0], "count"):
			q.count, ok = c.Count(0, options[1], "ERR COUNT can't be negative")
			q.wantsArray = true
		case hasValue && command.IsWord(options[0], "maxlen"):
			q.maxLength, ok = c.Count(0, options[1], "ERR MAXLEN can't be negative")
		default:
			c.Out.Error(command.ErrSyntax)
			return q, false
		}
		if !ok {
			return q, false
		}
	}
	return q, true
}

func (q positionQuery) reach() reach {
	return reach{q.from, q.value, q.rank - 1 + min(zeroMeansAll(q.count), math.MaxInt-q.rank+1), zeroMeansAll(q.maxLength)}
}

// matches yields the indexes that the query asks for. The item may be nil.
func (q positionQuery) matches(c *command.Call, item *keyspace.Item) iter.Seq[int] {
	return func(yield func(int) bool) {
		if item == nil {
			return
		}
		seen, sought := 0, deque.Sought{Value: q.value}
		defer func() {
			c.Estimate(sought.Passed)
			weighSearch(c, item, &sought)
		}()
		for index := range Of(item).Matches(q.from, zeroMeansAll(q.maxLength), &sought) {
			if seen++; seen >= q.rank && (!yield(index) || seen-q.rank+1 == q.count) {
				return
			}
		}
	}
}

func findPositions(c *command.Call) {
	q, ok := readPositionQuery(c)
	if !ok {
		return
	}
	item, ok := Find(c, c.Args[1])
	if !ok || !q.reach().allows(c, item) {
		return
	}
	// An array's length goes before its items, so they are first written only to be counted against the limit.
	start := c.Out.Mark()
	var indexes []int
	for index := range q.matches(c, item) {
		if c.Out.Int(int64(index)); c.ReplyFull() || !q.wantsArray {
			return
		}
		indexes = grow.Append(indexes, index)
	}
	if c.Out.Rewind(start); !q.wantsArray {
		c.Out.Null()
		return
	}
	c.Weigh(len(indexes) * command.ListedSteps)
	c.Out.Array(len(indexes))
	for _, index := range indexes {
		c.Out.Int(int64(index))
	}
}
