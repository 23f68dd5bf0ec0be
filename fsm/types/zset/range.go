package zset

import (
	"iter"
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/types/collection"
)

// shortLimit is the highest LIMIT for which members are gathered, rather than counted by their ranks.
const shortLimit = 1000

// rangeQuery is what ZRANGE or one of its older forms asks for.
type rangeQuery struct {
	// open is for ZRANGE, whose options choose the basis and the direction.
	open bool
	// stores is for ZRANGESTORE, which has no WITHSCORES.
	stores              bool
	by                  rangeBasis
	reverse, withScores bool
	// A negative limit is none.
	offset, limit int64
}

func readRange(preset rangeQuery) func(*command.Call) {
	preset.limit = -1
	return func(c *command.Call) {
		query := preset
		if problem := query.read(c.Args[4:]); problem != "" {
			c.Out.Error(problem)
		} else if query.wantsFirstFew() {
			writeFirstFew(c, query)
		} else if span, ok := findSpan(c, c.Args[1:], query.by, query.reverse); ok {
			writeSpan(c, query, query.narrow(span))
		}
	}
}

func storeRange(c *command.Call) {
	query := rangeQuery{open: true, stores: true, limit: -1}
	if problem := query.read(c.Args[5:]); problem != "" {
		c.Out.Error(problem)
		return
	}
	span, ok := findSpan(c, c.Args[2:], query.by, query.reverse)
	if span = query.narrow(span); !ok || !c.Afford(span.count*command.ListedSteps) {
		return
	}
	members := make([]collection.Scored, 0, span.count)
	if span.count > 0 {
		for e := range setOf(span.item).Walk(span.first, span.count, false) {
			members = append(members, collection.Scored(e))
		}
	}
	store(c, members)
}

func (q *rangeQuery) read(options [][]byte) (problem string) {
	for ; len(options) > 0; options = options[1:] {
		switch word := options[0]; {
		case !q.stores && command.IsWord(word, "withscores"):
			q.withScores = true
		case command.IsWord(word, "limit") && len(options) >= 3:
			offset, offsetOK := command.ParseInt(options[1])
			limit, limitOK := command.ParseInt(options[2])
			if !offsetOK || !limitOK {
				return command.ErrNotInteger
			}
			q.offset, q.limit, options = offset, limit, options[2:]
		case q.open && !q.reverse && command.IsWord(word, "rev"):
			q.reverse = true
		case q.open && q.by == byRank && command.IsWord(word, "byscore"):
			q.by = byScore
		case q.open && q.by == byRank && command.IsWord(word, "bylex"):
			q.by = byName
		default:
			return command.ErrSyntax
		}
	}
	switch {
	case q.by == byRank && q.limit != -1:
		return command.ErrSyntax + ", LIMIT is only supported in combination with either BYSCORE or BYLEX"
	case q.by == byName && q.withScores:
		return command.ErrSyntax + ", WITHSCORES not supported in combination with BYLEX"
	}
	return ""
}

// narrow applies LIMIT.
func (q *rangeQuery) narrow(span rankRange) rankRange {
	if q.by == byRank {
		return span
	}
	if q.offset < 0 || q.offset >= int64(span.count) {
		return rankRange{}
	}
	skipped := int(q.offset)
	count := span.count - skipped
	if q.limit >= 0 {
		count = int(min(int64(count), q.limit))
	}
	if q.reverse {
		skipped = span.count - skipped - count
	}
	return rankRange{span.item, span.first + skipped, count}
}

// wantsFirstFew is true of the query with which schedulers poll. It needs no ranks, which are slow to find.
func (q *rangeQuery) wantsFirstFew() bool {
	return q.by == byScore && !q.reverse && q.offset == 0 && 0 <= q.limit && q.limit <= shortLimit
}

func writeFirstFew(c *command.Call, query rangeQuery) {
	if item, from, to, ok := findBoundaries(c, c.Args[1:], byScore, false); item != nil {
		c.Weigh(command.TreeSteps(item.Len()))
		found := setOf(item).Between(from, to, int(query.limit))
		writeRange(c, query, len(found), slices.Values(found))
	} else if ok {
		c.Out.Array(0)
	}
}

func writeSpan(c *command.Call, query rangeQuery, span rankRange) {
	if span.count == 0 {
		c.Out.Array(0)
	} else {
		writeRange(c, query, span.count, setOf(span.item).Walk(span.first, span.count, query.reverse))
	}
}

func writeRange(c *command.Call, query rangeQuery, count int, entries iter.Seq[scored]) {
	c.Weigh(count * command.ListedSteps)
	if query.withScores {
		startScoredList(c, count)
	} else {
		c.Out.Array(count)
	}
	for e := range entries {
		if query.withScores {
			writeListedScored(c, e)
		} else {
			c.Out.BulkString(e.Member)
		}
		if c.ReplyFull() {
			return
		}
	}
}
