package zset

import (
	"raftlist/fsm/command"
	"raftlist/fsm/types/collection"
)

const scoreRangeOptions = "[WITHSCORES] [LIMIT offset count]"

// Module returns the type and its commands.
func Module() command.Module {
	return command.Module{Kind: Kind, Decode: decodeSet, Rows: []*command.Row{
		{Name: "zadd", Arity: -4, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "sorted-set", Run: add(scoreRules{}), ArgumentCost: memberCost / 2,
			Syntax: "key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]", Summary: "Adds members to a sorted set or changes their scores."},
		{Name: "zincrby", Arity: 4, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "sorted-set", Run: add(scoreRules{increment: true}),
			Syntax: "key increment member", Summary: "Adds to a member's score. A missing member starts from 0."},
		{Name: "zrem", Arity: -3, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "sorted-set", Run: remove,
			Syntax: "key member [member ...]", Summary: "Removes members from a sorted set."},
		{Name: "zremrangebyrank", Arity: 4, Flags: command.Write, Keys: command.OneKey, Group: "sorted-set", Run: removeRange(byRank),
			Syntax: "key start stop", Summary: "Removes the members with ranks from start to stop, both included."},
		{Name: "zremrangebyscore", Arity: 4, Flags: command.Write, Keys: command.OneKey, Group: "sorted-set", Run: removeRange(byScore),
			Syntax: "key min max", Summary: "Removes the members with scores from min to max."},
		{Name: "zpopmin", Arity: -2, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "sorted-set", Run: pop, PutBack: putBackPop,
			Syntax: "key [count]", Summary: "Removes and returns the members with the lowest scores."},
		{Name: "bzpopmin", Arity: -3, Flags: command.Write | command.Blocking | command.Fast, Keys: command.KeysBeforeTimeout, Group: "sorted-set", Run: blockingPop, PutBack: putBackBlockingPop,
			Syntax: "key [key ...] timeout", Summary: "Pops the lowest member of the first sorted set that has one, waiting if none has."},

		{Name: "zcard", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "sorted-set", Run: collection.Count(Kind),
			Syntax: "key", Summary: "Counts the members of a sorted set."},
		{Name: "zcount", Arity: 4, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "sorted-set", Run: countByScore,
			Syntax: "key min max", Summary: "Counts the members with scores from min to max. A bound that starts with ( is exclusive."},
		{Name: "zscore", Arity: 3, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "sorted-set", Run: getScore,
			Syntax: "key member", Summary: "Reads a member's score."},
		{Name: "zrank", Arity: -3, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "sorted-set", Run: getRank,
			Syntax: "key member [WITHSCORE]", Summary: "Finds a member's rank. Rank 0 has the lowest score."},
		{Name: "zrange", Arity: -4, Flags: command.ReadOnly, Keys: command.OneKey, Group: "sorted-set", Run: readRange(rangeQuery{open: true}),
			Syntax: "key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]", Summary: "Reads a range of members by rank, by score, or by name where scores are equal."},
		{Name: "zrevrange", Arity: -4, Flags: command.ReadOnly, Keys: command.OneKey, Group: "sorted-set", Run: readRange(rangeQuery{reverse: true}),
			Syntax: "key start stop [WITHSCORES]", Summary: "Like ZRANGE with REV."},
		{Name: "zrangebyscore", Arity: -4, Flags: command.ReadOnly, Keys: command.OneKey, Group: "sorted-set", Run: readRange(rangeQuery{by: byScore}),
			Syntax: "key min max " + scoreRangeOptions, Summary: "Like ZRANGE with BYSCORE."},
		{Name: "zrevrangebyscore", Arity: -4, Flags: command.ReadOnly, Keys: command.OneKey, Group: "sorted-set", Run: readRange(rangeQuery{by: byScore, reverse: true}),
			Syntax: "key max min " + scoreRangeOptions, Summary: "Like ZRANGE with BYSCORE and REV."},
		{Name: "zscan", Arity: -3, Flags: command.ReadOnly, Keys: command.OneKey, Group: "sorted-set", Run: scanMembers,
			Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Reads members and their scores a few at a time."},
	}}
}
