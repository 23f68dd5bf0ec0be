package fsm

import (
	"iter"
	"slices"

	"raftlist/fsm/zset"
)

// shortLimit is the highest LIMIT for which members are gathered, rather than counted by their ranks.
const shortLimit = 1000

// rangeQuery is what ZRANGE or one of its older forms asks for.
type rangeQuery struct {
	// open is for ZRANGE, whose options choose the basis and the direction.
	open                bool
	by                  rangeBasis
	reverse, withScores bool
	// A negative limit is none.
	offset, limit int64
}

func sortedSetRange(preset rangeQuery) func(*call) {
	preset.limit = -1
	return func(c *call) {
		query := preset
		if problem := query.read(c.args[4:]); problem != "" {
			c.out.Error(problem)
		} else if query.wantsFirstFew() {
			c.writeFirstFew(query)
		} else if span, ok := c.sortedSetSpan(query.by, query.reverse); ok {
			c.writeSpan(query, query.narrow(span))
		}
	}
}

func (q *rangeQuery) read(options [][]byte) (problem string) {
	for ; len(options) > 0; options = options[1:] {
		switch word := options[0]; {
		case isWord(word, "withscores"):
			q.withScores = true
		case isWord(word, "limit") && len(options) >= 3:
			offset, offsetOK := parseInt(options[1])
			limit, limitOK := parseInt(options[2])
			if !offsetOK || !limitOK {
				return errNotInteger
			}
			q.offset, q.limit, options = offset, limit, options[2:]
		case q.open && !q.reverse && isWord(word, "rev"):
			q.reverse = true
		case q.open && q.by == byRank && isWord(word, "byscore"):
			q.by = byScore
		case q.open && q.by == byRank && isWord(word, "bylex"):
			q.by = byName
		default:
			return errSyntax
		}
	}
	switch {
	case q.by == byRank && q.limit != -1:
		return errSyntax + ", LIMIT is only supported in combination with either BYSCORE or BYLEX"
	case q.by == byName && q.withScores:
		return errSyntax + ", WITHSCORES not supported in combination with BYLEX"
	}
	return ""
}

// narrow applies LIMIT.
func (q *rangeQuery) narrow(span elementSpan) elementSpan {
	if q.by == byRank {
		return span
	}
	if q.offset < 0 || q.offset >= int64(span.count) {
		return elementSpan{}
	}
	skipped := int(q.offset)
	count := span.count - skipped
	if q.limit >= 0 {
		count = int(min(int64(count), q.limit))
	}
	if q.reverse {
		skipped = span.count - skipped - count
	}
	return elementSpan{span.item, span.first + skipped, count}
}

// wantsFirstFew is true of the query with which schedulers poll. It needs no ranks, which are slow to find.
func (q *rangeQuery) wantsFirstFew() bool {
	return q.by == byScore && !q.reverse && q.offset == 0 && 0 <= q.limit && q.limit <= shortLimit
}

func (c *call) writeFirstFew(query rangeQuery) {
	if item, from, to, ok := c.sortedSetCuts(byScore, false); item != nil {
		c.weigh(treeSteps(lengthOf(item)))
		found := sortedSetOf(item).Between(from, to, int(query.limit))
		c.writeRange(query, len(found), slices.Values(found))
	} else if ok {
		c.out.Array(0)
	}
}

func (c *call) writeSpan(query rangeQuery, span elementSpan) {
	if span.count == 0 {
		c.out.Array(0)
	} else {
		c.writeRange(query, span.count, sortedSetOf(span.item).Walk(span.first, span.count, query.reverse))
	}
}

func (c *call) writeRange(query rangeQuery, count int, entries iter.Seq[zset.Entry]) {
	c.weigh(count * listedSteps)
	if query.withScores {
		c.startScoredList(count)
	} else {
		c.out.Array(count)
	}
	for e := range entries {
		if query.withScores {
			c.writeListedScored(e)
		} else {
			c.out.BulkString(e.Member)
		}
		if c.replyFull() {
			return
		}
	}
}
