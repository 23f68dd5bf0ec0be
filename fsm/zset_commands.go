package fsm

import "raftlist/fsm/zset"

const scoreRangeOptions = "[WITHSCORES] [LIMIT offset count]"

var sortedSetCommands = []*Command{
	{Name: "zadd", Arity: -4, Flags: Write | Grows | Fast, Keys: oneKey, Group: "sorted-set", run: sortedSetAdd(scoreRules{}), argumentCost: zset.MemberCost / 2, namesMembers: true,
		Syntax: "key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]", Summary: "Adds members to a sorted set or changes their scores."},
	{Name: "zincrby", Arity: 4, Flags: Write | Grows | Fast, Keys: oneKey, Group: "sorted-set", run: sortedSetAdd(scoreRules{increment: true}), namesMembers: true,
		Syntax: "key increment member", Summary: "Adds to a member's score. A missing member starts from 0."},
	{Name: "zrem", Arity: -3, Flags: Write | Fast, Keys: oneKey, Group: "sorted-set", run: sortedSetRemove, namesMembers: true,
		Syntax: "key member [member ...]", Summary: "Removes members from a sorted set."},
	{Name: "zremrangebyrank", Arity: 4, Flags: Write, Keys: oneKey, Group: "sorted-set", run: sortedSetRemoveRange(byRank),
		Syntax: "key start stop", Summary: "Removes the members with ranks from start to stop, both included."},
	{Name: "zremrangebyscore", Arity: 4, Flags: Write, Keys: oneKey, Group: "sorted-set", run: sortedSetRemoveRange(byScore),
		Syntax: "key min max", Summary: "Removes the members with scores from min to max."},
	{Name: "zpopmin", Arity: -2, Flags: Write | Fast, Keys: oneKey, Group: "sorted-set", run: sortedSetPop, undo: undoSortedSetPop,
		Syntax: "key [count]", Summary: "Removes and returns the members with the lowest scores."},
	{Name: "bzpopmin", Arity: -3, Flags: Write | Blocking | Fast, Keys: keysBeforeTimeout, Group: "sorted-set", run: sortedSetBlockingPop, undo: undoSortedSetBlockingPop,
		Syntax: "key [key ...] timeout", Summary: "Pops the lowest member of the first sorted set that has one, waiting if none has."},

	{Name: "zcard", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Group: "sorted-set", run: sortedSetLength,
		Syntax: "key", Summary: "Counts the members of a sorted set."},
	{Name: "zcount", Arity: 4, Flags: ReadOnly | Fast, Keys: oneKey, Group: "sorted-set", run: sortedSetCount,
		Syntax: "key min max", Summary: "Counts the members with scores from min to max. A bound that starts with ( is left out."},
	{Name: "zscore", Arity: 3, Flags: ReadOnly | Fast, Keys: oneKey, Group: "sorted-set", run: sortedSetScore, namesMembers: true,
		Syntax: "key member", Summary: "Reads a member's score."},
	{Name: "zrank", Arity: -3, Flags: ReadOnly | Fast, Keys: oneKey, Group: "sorted-set", run: sortedSetRank, namesMembers: true,
		Syntax: "key member [WITHSCORE]", Summary: "Finds a member's rank. Rank 0 has the lowest score."},
	{Name: "zrange", Arity: -4, Flags: ReadOnly, Keys: oneKey, Group: "sorted-set", run: sortedSetRange(rangeQuery{open: true}),
		Syntax: "key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]", Summary: "Reads a range of members by rank, by score, or by name where scores are equal."},
	{Name: "zrevrange", Arity: -4, Flags: ReadOnly, Keys: oneKey, Group: "sorted-set", run: sortedSetRange(rangeQuery{reverse: true}),
		Syntax: "key start stop [WITHSCORES]", Summary: "Like ZRANGE with REV."},
	{Name: "zrangebyscore", Arity: -4, Flags: ReadOnly, Keys: oneKey, Group: "sorted-set", run: sortedSetRange(rangeQuery{by: byScore}),
		Syntax: "key min max " + scoreRangeOptions, Summary: "Like ZRANGE with BYSCORE."},
	{Name: "zrevrangebyscore", Arity: -4, Flags: ReadOnly, Keys: oneKey, Group: "sorted-set", run: sortedSetRange(rangeQuery{by: byScore, reverse: true}),
		Syntax: "key max min " + scoreRangeOptions, Summary: "Like ZRANGE with BYSCORE and REV."},
	{Name: "zscan", Arity: -3, Flags: ReadOnly, Keys: oneKey, Group: "sorted-set", run: sortedSetScan,
		Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Reads members and their scores a few at a time."},
}
