package fsm

import (
	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
)

func sortedSetLength(c *call) {
	if item, ok := c.findSortedSet(); ok {
		c.out.Int(int64(lengthOf(item)))
	}
}

func sortedSetCount(c *call) {
	if span, ok := c.sortedSetSpan(byScore, false); ok {
		c.out.Int(int64(span.count))
	}
}

func sortedSetScore(c *call) {
	item, ok := c.findSortedSet()
	if score, found := scoreOf(item, c.args[2]); found {
		c.writeScore(score)
	} else if ok {
		c.out.Null()
	}
}

func sortedSetRank(c *call) {
	withScore := len(c.args) == 4
	if len(c.args) > 4 {
		c.out.Error(c.command.ArityError())
		return
	}
	if withScore && !isWord(c.args[3], "withscore") {
		c.out.Error(errSyntax)
		return
	}
	item, ok := c.findSortedSet()
	switch score, found := scoreOf(item, c.args[2]); {
	case !ok:
	case !found && withScore:
		c.out.NullArray()
	case !found:
		c.out.Null()
	default:
		c.estimate(sortedSetSearchSteps)
		c.weighRankSearch(item, c.args[2])
		if withScore {
			c.out.Array(2)
		}
		c.out.Int(int64(sortedSetOf(item).Rank(c.args[2], score)))
		if withScore {
			c.writeScore(score)
		}
	}
}

func sortedSetScan(c *call) {
	scores := func(item *keyspace.Item) *hashtable.Map[float64] { return sortedSetOf(item).Scores() }
	scanMembers(c, keyspace.SortedSet, scores, c.formatScore)
}
