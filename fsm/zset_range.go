package fsm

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
		} else if span, ok := c.sortedSetSpan(query.by, query.reverse); ok {
			c.writeRange(query, query.narrow(span))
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

func (c *call) writeRange(query rangeQuery, span elementSpan) {
	if query.withScores {
		c.startScoredList(span.count)
	} else {
		c.out.Array(span.count)
	}
	if span.count == 0 {
		return
	}
	for e := range sortedSetOf(span.item).Walk(span.first, span.count, query.reverse) {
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
