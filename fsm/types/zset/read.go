package zset

import (
	"raftlist/fsm/command"
	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/collection"
	"raftlist/fsm/types/scan"
)

func countByScore(c *command.Call) {
	if span, ok := findSpan(c, byScore, false); ok {
		c.Out.Int(int64(span.count))
	}
}

func getScore(c *command.Call) {
	item, ok := collection.Find(c, Kind)
	if score, found := scoreOf(item, c.Args[2]); found {
		writeScore(c, score)
	} else if ok {
		c.Out.Null()
	}
}

func getRank(c *command.Call) {
	withScore := len(c.Args) == 4
	if len(c.Args) > 4 {
		c.Out.Error(c.Row.ArityError())
		return
	}
	if withScore && !command.IsWord(c.Args[3], "withscore") {
		c.Out.Error(command.ErrSyntax)
		return
	}
	item, ok := collection.Find(c, Kind)
	switch score, found := scoreOf(item, c.Args[2]); {
	case !ok:
	case !found && withScore:
		c.Out.NullArray()
	case !found:
		c.Out.Null()
	default:
		c.Estimate(searchSteps)
		weighRankSearch(c, item, c.Args[2])
		if withScore {
			c.Out.Array(2)
		}
		c.Out.Int(int64(setOf(item).Rank(c.Args[2], score)))
		if withScore {
			writeScore(c, score)
		}
	}
}

func scanMembers(c *command.Call) {
	scores := func(item *keyspace.Item) *hashtable.Map[float64] { return setOf(item).Scores() }
	collection.Scan(c, Kind, scan.Members, scores, func(score float64) string { return spellScore(c, score) })
}
