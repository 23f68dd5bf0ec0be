package zset

import (
	"math"
	"strings"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

// rangeBasis is what the bounds of a range are compared with.
type rangeBasis uint8

const (
	byRank rangeBasis = iota
	byScore
	byName
)

// elementSpan is count members of an item, from a rank up.
type elementSpan struct {
	item         *keyspace.Item
	first, count int
}

// findSpan reads two bounds, and then finds the sorted set and the ranks that they cover, lowest first.
// If reverse is set, the bounds are given from the highest member down.
func findSpan(c *command.Call, by rangeBasis, reverse bool) (span elementSpan, ok bool) {
	if by == byRank {
		return rankSpan(c, reverse)
	}
	item, from, to, ok := findCuts(c, by, reverse)
	if span.item = item; item != nil {
		weighRankSearch(c, item, c.Args[2])
		weighRankSearch(c, item, c.Args[3])
		set := sortedSetOf(item)
		span.first = set.Search(from)
		span.count = max(set.Search(to)-span.first, 0)
	}
	return span, ok
}

// findCuts reads two bounds that are scores or names, and finds the sorted set.
func findCuts(c *command.Call, by rangeBasis, reverse bool) (item *keyspace.Item, from, to Cut, ok bool) {
	low, high := string(c.Args[2]), string(c.Args[3])
	if reverse {
		low, high = high, low
	}
	parse, refusal := scoreCut, "ERR min or max is not a float"
	if by == byName {
		parse, refusal = nameCut, "ERR min or max not valid string range item"
	} else {
		c.Weigh(ParseSteps(c.Args[2]) + ParseSteps(c.Args[3]))
	}
	from, to = parse(low, false), parse(high, true)
	if from.Before == nil || to.Before == nil {
		c.Out.Error(refusal)
		return nil, from, to, false
	}
	if item, ok = findSortedSet(c); item != nil {
		c.Estimate(2 * sortedSetSearchSteps)
	}
	return item, from, to, ok
}

func rankSpan(c *command.Call, reverse bool) (span elementSpan, ok bool) {
	var ranks [2]int64
	for i := range ranks {
		if ranks[i], ok = c.Integer(c.Args[2+i]); !ok {
			return span, false
		}
	}
	item, ok := findSortedSet(c)
	first, count := command.Span(ranks[0], ranks[1], item.Len())
	if count == 0 {
		return span, ok
	}
	c.Weigh(command.TreeSteps(item.Len()))
	if reverse {
		first = item.Len() - first - count
	}
	return elementSpan{item, first, count}, ok
}

// scoreCut and nameCut return the zero value for a bad bound.
func scoreCut(bound string, upper bool) Cut {
	score, exclusive, ok := ParseScoreBound(bound)
	if !ok {
		return Cut{}
	}
	if exclusive == upper {
		return Below(score)
	}
	return Above(score)
}

func nameCut(bound string, upper bool) Cut {
	if sign, _, _ := strings.Cut(bound, "\x00"); sign == "-" || sign == "+" {
		return Cut{Score: math.NaN(), Before: func(Entry) bool { return sign == "-" }}
	}
	if bound == "" || bound[0] != '(' && bound[0] != '[' {
		return Cut{}
	}
	name, exclusive := bound[1:], bound[0] == '('
	return Cut{Score: math.NaN(), Before: func(e Entry) bool { return e.Member > name || e.Member == name && exclusive == upper }}
}
