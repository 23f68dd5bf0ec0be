package zset

import (
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/collection"
	"raftlist/fsm/types/scan"
)

func countRange(by rangeBasis) func(*command.Call) {
	return func(c *command.Call) {
		if span, ok := findSpan(c, c.Args[1:], by, false); ok {
			c.Out.Int(int64(span.count))
		}
	}
}

func getScore(c *command.Call) {
	if item, ok := collection.Find(c, Kind); ok {
		writeScoreOf(c, item, c.Args[2])
	}
}

func getScores(c *command.Call) { collection.AnswerEach(c, Kind, writeScoreOf) }

func writeScoreOf(c *command.Call, item *keyspace.Item, member []byte) {
	if score, found := scoreOf(item, member); found {
		writeScore(c, score)
	} else {
		c.Out.Null()
	}
}

// rank is ZRANK and ZREVRANK.
func (from end) rank(c *command.Call) {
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
		rank := setOf(item).Rank(c.Args[2], score)
		if from == highest {
			rank = item.Len() - 1 - rank
		}
		c.Out.Int(int64(rank))
		if withScore {
			writeScore(c, score)
		}
	}
}

func drawMembers(c *command.Call) { collection.Draw(c, Kind, scoresOf, "withscores", writeScore) }

func scanMembers(c *command.Call) {
	collection.Scan(c, Kind, scan.Members, scoresOf, func(score float64) string { return spellScore(c, score) })
}
