package zset

import (
	"raftlist/fsm/command"
	"raftlist/fsm/types/collection"
)

const (
	scoreRangeOptions = "[WITHSCORES] [LIMIT offset count]"
	countedKeysSyntax = "numkeys key [key ...]"
	popManySyntax     = countedKeysSyntax + " <MIN | MAX> [COUNT count]"
	weightedSyntax    = countedKeysSyntax + " [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX>]"
)

var (
	countedKeys        = command.Keys{CountAt: 1}
	destinationAndKeys = command.Keys{First: 1, Last: 1, Step: 1, CountAt: 2}
)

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
		{Name: "zremrangebylex", Arity: 4, Flags: command.Write, Keys: command.OneKey, Group: "sorted-set", Since: 2, Run: removeRange(byName),
			Syntax: "key min max", Summary: "Removes the members with names from min to max, where all scores are equal."},
		{Name: "zpopmin", Arity: -2, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "sorted-set", Run: lowest.pop, PutBack: putBackPop,
			Syntax: "key [count]", Summary: "Removes and returns the members with the lowest scores."},
		{Name: "zpopmax", Arity: -2, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "sorted-set", Since: 2, Run: highest.pop, PutBack: putBackPop,
			Syntax: "key [count]", Summary: "Removes and returns the members with the highest scores."},
		{Name: "bzpopmin", Arity: -3, Flags: command.Write | command.Blocking | command.Fast, Keys: command.KeysBeforeTimeout, Group: "sorted-set", Run: lowest.blockingPop, PutBack: putBackKeyedPop,
			Syntax: "key [key ...] timeout", Summary: "Pops the lowest member of the first sorted set that has one, waiting if none has."},
		{Name: "bzpopmax", Arity: -3, Flags: command.Write | command.Blocking | command.Fast, Keys: command.KeysBeforeTimeout, Group: "sorted-set", Since: 2, Run: highest.blockingPop, PutBack: putBackKeyedPop,
			Syntax: "key [key ...] timeout", Summary: "Pops the highest member of the first sorted set that has one, waiting if none has."},
		{Name: "zmpop", Arity: -4, Flags: command.Write, Keys: countedKeys, Group: "sorted-set", Since: 2, Run: popMany, PutBack: putBackKeyedPop,
			Syntax: popManySyntax, Summary: "Takes up to count members from the first sorted set that has any."},
		{Name: "bzmpop", Arity: -5, Flags: command.Write | command.Blocking, Keys: command.Keys{CountAt: 2}, Group: "sorted-set", Since: 2, Run: popMany, PutBack: putBackKeyedPop,
			Syntax: "timeout " + popManySyntax, Summary: "Like ZMPOP, but waits up to timeout seconds (0: for ever) for a member."},

		{Name: "zcard", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "sorted-set", Run: collection.Count(Kind),
			Syntax: "key", Summary: "Counts the members of a sorted set."},
		{Name: "zcount", Arity: 4, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "sorted-set", Run: countRange(byScore),
			Syntax: "key min max", Summary: "Counts the members with scores from min to max. A bound that starts with ( is exclusive."},
		{Name: "zlexcount", Arity: 4, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "sorted-set", Since: 2, Run: countRange(byName),
			Syntax: "key min max", Summary: "Counts the members with names from min to max, where all scores are equal. A bound is -, +, or a name after [ or (."},
		{Name: "zscore", Arity: 3, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "sorted-set", Run: getScore,
			Syntax: "key member", Summary: "Reads a member's score."},
		{Name: "zmscore", Arity: -3, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "sorted-set", Since: 2, Run: getScores,
			Syntax: "key member [member ...]", Summary: "Reads each member's score, or nil where there is none."},
		{Name: "zrank", Arity: -3, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "sorted-set", Run: lowest.rank,
			Syntax: "key member [WITHSCORE]", Summary: "Finds a member's rank. Rank 0 has the lowest score."},
		{Name: "zrevrank", Arity: -3, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "sorted-set", Since: 2, Run: highest.rank,
			Syntax: "key member [WITHSCORE]", Summary: "Like ZRANK, but rank 0 has the highest score."},
		{Name: "zrange", Arity: -4, Flags: command.ReadOnly, Keys: command.OneKey, Group: "sorted-set", Run: readRange(rangeQuery{open: true}),
			Syntax: "key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]", Summary: "Reads a range of members by rank, by score, or by name where scores are equal."},
		{Name: "zrevrange", Arity: -4, Flags: command.ReadOnly, Keys: command.OneKey, Group: "sorted-set", Run: readRange(rangeQuery{reverse: true}),
			Syntax: "key start stop [WITHSCORES]", Summary: "Like ZRANGE with REV."},
		{Name: "zrangebyscore", Arity: -4, Flags: command.ReadOnly, Keys: command.OneKey, Group: "sorted-set", Run: readRange(rangeQuery{by: byScore}),
			Syntax: "key min max " + scoreRangeOptions, Summary: "Like ZRANGE with BYSCORE."},
		{Name: "zrevrangebyscore", Arity: -4, Flags: command.ReadOnly, Keys: command.OneKey, Group: "sorted-set", Run: readRange(rangeQuery{by: byScore, reverse: true}),
			Syntax: "key max min " + scoreRangeOptions, Summary: "Like ZRANGE with BYSCORE and REV."},
		{Name: "zrangebylex", Arity: -4, Flags: command.ReadOnly, Keys: command.OneKey, Group: "sorted-set", Since: 2, Run: readRange(rangeQuery{by: byName}),
			Syntax: "key min max [LIMIT offset count]", Summary: "Like ZRANGE with BYLEX."},
		{Name: "zrevrangebylex", Arity: -4, Flags: command.ReadOnly, Keys: command.OneKey, Group: "sorted-set", Since: 2, Run: readRange(rangeQuery{by: byName, reverse: true}),
			Syntax: "key max min [LIMIT offset count]", Summary: "Like ZRANGE with BYLEX and REV."},
		{Name: "zrandmember", Arity: -2, Flags: command.ReadOnly, Keys: command.OneKey, Group: "sorted-set", Since: 2, Run: drawMembers,
			Syntax: "key [count [WITHSCORES]]", Summary: "Gives one member, or up to count, at random. A negative count allows repeats."},
		{Name: "zscan", Arity: -3, Flags: command.ReadOnly, Keys: command.OneKey, Group: "sorted-set", Run: scanMembers,
			Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Reads members and their scores a few at a time."},

		{Name: "zrangestore", Arity: -5, Flags: command.Write | command.Grows, Keys: command.TwoKeys, Group: "sorted-set", Since: 2, Run: storeRange,
			Syntax: "destination source start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count]", Summary: "Stores what ZRANGE would give, and counts it."},
		{Name: "zunion", Arity: -3, Flags: command.ReadOnly, Keys: countedKeys, Group: "sorted-set", Since: 2, Run: combine(collection.Union, toReply),
			Syntax: weightedSyntax + " [WITHSCORES]", Summary: "Gives the members that any of the sets or sorted sets has. In a plain set each has the score 1."},
		{Name: "zinter", Arity: -3, Flags: command.ReadOnly, Keys: countedKeys, Group: "sorted-set", Since: 2, Run: combine(collection.Intersection, toReply),
			Syntax: weightedSyntax + " [WITHSCORES]", Summary: "Gives the members that all of the sets or sorted sets have."},
		{Name: "zdiff", Arity: -3, Flags: command.ReadOnly, Keys: countedKeys, Group: "sorted-set", Since: 2, Run: combine(collection.Difference, toReply),
			Syntax: countedKeysSyntax + " [WITHSCORES]", Summary: "Gives the members that only the first of the sets or sorted sets has."},
		{Name: "zunionstore", Arity: -4, Flags: command.Write | command.Grows, Keys: destinationAndKeys, Group: "sorted-set", Since: 2, Run: combine(collection.Union, toKey),
			Syntax: "destination " + weightedSyntax, Summary: "Stores what ZUNION would give, and counts it."},
		{Name: "zinterstore", Arity: -4, Flags: command.Write | command.Grows, Keys: destinationAndKeys, Group: "sorted-set", Since: 2, Run: combine(collection.Intersection, toKey),
			Syntax: "destination " + weightedSyntax, Summary: "Stores what ZINTER would give, and counts it."},
		{Name: "zdiffstore", Arity: -4, Flags: command.Write | command.Grows, Keys: destinationAndKeys, Group: "sorted-set", Since: 2, Run: combine(collection.Difference, toKey),
			Syntax: "destination " + countedKeysSyntax, Summary: "Stores what ZDIFF would give, and counts it."},
		{Name: "zintercard", Arity: -3, Flags: command.ReadOnly, Keys: countedKeys, Group: "sorted-set", Since: 2, Run: combine(collection.Intersection, toCount),
			Syntax: countedKeysSyntax + " [LIMIT limit]", Summary: "Counts what ZINTER would give, up to a limit (0: none)."},
	}}
}
