package fsm

import (
	"math"
	"strings"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/zset"
)

// rangeBasis is what the bounds of a range are compared with.
type rangeBasis uint8

const (
	byRank rangeBasis = iota
	byScore
	byName
)

// sortedSetSpan reads two bounds, and then finds the sorted set and the ranks that they cover, lowest first.
// If reverse is set, the bounds are given from the highest member down.
func (c *call) sortedSetSpan(by rangeBasis, reverse bool) (span elementSpan, ok bool) {
	if by == byRank {
		return c.rankSpan(reverse)
	}
	item, from, to, ok := c.sortedSetCuts(by, reverse)
	if span.item = item; item != nil {
		c.weighRankSearch(item, c.args[2])
		c.weighRankSearch(item, c.args[3])
		set := sortedSetOf(item)
		span.first = set.Search(from)
		span.count = max(set.Search(to)-span.first, 0)
	}
	return span, ok
}

// sortedSetCuts reads two bounds that are scores or names, and finds the sorted set.
func (c *call) sortedSetCuts(by rangeBasis, reverse bool) (item *keyspace.Item, from, to zset.Cut, ok bool) {
	low, high := string(c.args[2]), string(c.args[3])
	if reverse {
		low, high = high, low
	}
	parse, refusal := scoreCut, "ERR min or max is not a float"
	if by == byName {
		parse, refusal = nameCut, "ERR min or max not valid string range item"
	} else {
		c.weigh(zset.ParseSteps(c.args[2]) + zset.ParseSteps(c.args[3]))
	}
	from, to = parse(low, false), parse(high, true)
	if from.Before == nil || to.Before == nil {
		c.out.Error(refusal)
		return nil, from, to, false
	}
	if item, ok = c.findSortedSet(); item != nil {
		c.estimate(2 * sortedSetSearchSteps)
	}
	return item, from, to, ok
}

func (c *call) rankSpan(reverse bool) (span elementSpan, ok bool) {
	var ranks [2]int64
	for i := range ranks {
		if ranks[i], ok = c.integer(c.args[2+i]); !ok {
			return span, false
		}
	}
	var item *keyspace.Item
	item, ok = c.findSortedSet()
	length := lengthOf(item)
	last := int64(length) - 1
	start, stop := max(fromLeft(ranks[0], length), 0), min(fromLeft(ranks[1], length), last)
	if start > stop {
		return span, ok
	}
	c.weigh(treeSteps(length))
	if reverse {
		start, stop = last-stop, last-start
	}
	return elementSpan{item, int(start), int(stop - start + 1)}, ok
}

// scoreCut and nameCut return the zero value for a bad bound.
func scoreCut(bound string, upper bool) zset.Cut {
	score, exclusive, ok := zset.ParseScoreBound(bound)
	if !ok {
		return zset.Cut{}
	}
	if exclusive == upper {
		return zset.Below(score)
	}
	return zset.Above(score)
}

func nameCut(bound string, upper bool) zset.Cut {
	if sign, _, _ := strings.Cut(bound, "\x00"); sign == "-" || sign == "+" {
		return zset.Cut{Score: math.NaN(), Before: func(zset.Entry) bool { return sign == "-" }}
	}
	if bound == "" || bound[0] != '(' && bound[0] != '[' {
		return zset.Cut{}
	}
	name, exclusive := bound[1:], bound[0] == '('
	return zset.Cut{Score: math.NaN(), Before: func(e zset.Entry) bool { return e.Member > name || e.Member == name && exclusive == upper }}
}
