package zset

import (
	"math"
	"strings"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/number"
)

// rangeBasis is what the bounds of a range are compared with.
type rangeBasis uint8

const (
	byRank rangeBasis = iota
	byScore
	byName
)

// rankRange is count members of an item, from a rank up.
type rankRange struct {
	item         *keyspace.Item
	first, count int
}

// findSpan takes a key and two bounds. It reads the bounds, and then finds the sorted set and the ranks that
// they cover, lowest first. If reverse is set, the bounds are given from the highest member down.
func findSpan(c *command.Call, args [][]byte, by rangeBasis, reverse bool) (span rankRange, ok bool) {
	if by == byRank {
		return rankSpan(c, args, reverse)
	}
	item, from, to, ok := findBoundaries(c, args, by, reverse)
	if span.item = item; item != nil {
		weighRankSearch(c, item, args[1])
		weighRankSearch(c, item, args[2])
		set := setOf(item)
		span.first = set.Search(from)
		span.count = max(set.Search(to)-span.first, 0)
	}
	return span, ok
}

// findBoundaries takes a key and two bounds that are scores or names, and finds the sorted set.
func findBoundaries(c *command.Call, args [][]byte, by rangeBasis, reverse bool) (item *keyspace.Item, from, to boundary, ok bool) {
	low, high := string(args[1]), string(args[2])
	if reverse {
		low, high = high, low
	}
	parse, refusal := scoreBoundary, "ERR min or max is not a float"
	if by == byName {
		parse, refusal = nameBoundary, "ERR min or max not valid string range item"
	} else {
		c.Weigh(number.DoubleSteps(args[1]) + number.DoubleSteps(args[2]))
	}
	from, to = parse(low, false), parse(high, true)
	if from.Before == nil || to.Before == nil {
		c.Out.Error(refusal)
		return nil, from, to, false
	}
	if item, ok = c.FindKind(args[0], Kind); item != nil {
		c.Estimate(2 * searchSteps)
	}
	return item, from, to, ok
}

func rankSpan(c *command.Call, args [][]byte, reverse bool) (span rankRange, ok bool) {
	var ranks [2]int64
	for i := range ranks {
		if ranks[i], ok = c.Integer(args[1+i]); !ok {
			return span, false
		}
	}
	item, ok := c.FindKind(args[0], Kind)
	first, count := command.Span(ranks[0], ranks[1], item.Len())
	if count == 0 {
		return span, ok
	}
	c.Weigh(command.TreeSteps(item.Len()))
	if reverse {
		first = item.Len() - first - count
	}
	return rankRange{item, first, count}, ok
}

// scoreBoundary and nameCut return the zero value for a bad bound.
func scoreBoundary(bound string, upper bool) boundary {
	score, exclusive, ok := parseScoreBound(bound)
	if !ok {
		return boundary{}
	}
	if exclusive == upper {
		return below(score)
	}
	return above(score)
}

func nameBoundary(bound string, upper bool) boundary {
	if sign, _, _ := strings.Cut(bound, "\x00"); sign == "-" || sign == "+" {
		return boundary{Score: math.NaN(), Before: func(scored) bool { return sign == "-" }}
	}
	if bound == "" || bound[0] != '(' && bound[0] != '[' {
		return boundary{}
	}
	name, exclusive := bound[1:], bound[0] == '('
	return boundary{Score: math.NaN(), Name: name, Before: func(e scored) bool { return e.Member > name || e.Member == name && exclusive == upper }}
}
