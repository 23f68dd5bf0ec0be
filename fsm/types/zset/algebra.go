package zset

import (
	"cmp"
	"slices"
	"strings"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/collection"
)

// outlet is what becomes of a union, intersection or difference.
type outlet uint8

const (
	toReply outlet = iota
	toKey
	toCount
)

// combination is what ZUNION or one of its kin asks for.
type combination struct {
	operation  collection.Operation
	outlet     outlet
	operands   []collection.Operand
	aggregate  collection.Aggregate
	withScores bool
	limit      int
}

func combine(operation collection.Operation, to outlet) func(*command.Call) {
	return func(c *command.Call) {
		q := combination{operation: operation, outlet: to}
		if !q.read(c) {
			return
		}
		if to == toCount {
			collection.CountCommon(c, q.operands, q.limit)
			return
		}
		switch members, ok := operation.Apply(c, q.operands, q.aggregate); {
		case !ok || !sortByRank(c, members):
		case to == toKey:
			store(c, members)
		default:
			writeRange(c, rangeQuery{withScores: q.withScores}, len(members), func(yield func(scored) bool) {
				slices.Values(members)(func(e collection.Scored) bool { return yield(scored(e)) })
			})
		}
	}
}

// read looks at the keys before the options, as Redis does.
func (q *combination) read(c *command.Call) (ok bool) {
	args := c.Args[c.Row.Keys.CountAt+1:]
	switch keys, ok := c.Integer(c.Args[c.Row.Keys.CountAt]); {
	case !ok:
	case keys < 1:
		c.Out.Error("ERR at least 1 input key is needed for '" + c.Row.Name + "' command")
	case keys > int64(len(args)):
		c.Out.Error(command.ErrSyntax)
	default:
		q.operands, ok = collection.FindOperands[collection.Source](c, args[:keys])
		return ok && q.readOptions(c, args[keys:])
	}
	return false
}

func (q *combination) readOptions(c *command.Call, options [][]byte) (ok bool) {
	merges := q.operation != collection.Difference && q.outlet != toCount
	for ok = true; ok && len(options) > 0; {
		switch word, rest := options[0], options[1:]; {
		case merges && command.IsWord(word, "weights") && len(rest) >= len(q.operands):
			ok, options = q.readWeights(c, rest), rest[len(q.operands):]
		case merges && command.IsWord(word, "aggregate") && len(rest) > 0:
			ok, options = q.readAggregate(c, rest[0]), rest[1:]
		case q.outlet == toReply && command.IsWord(word, "withscores"):
			q.withScores, options = true, rest
		case q.outlet == toCount:
			q.limit, ok = collection.ReadLimit(c, options)
			return ok
		default:
			c.Out.Error(command.ErrSyntax)
			return false
		}
	}
	return ok
}

func (q *combination) readWeights(c *command.Call, weights [][]byte) (ok bool) {
	for i := range q.operands {
		if q.operands[i].Weight, ok = readScore(c, weights[i]); !ok {
			c.Out.Error("ERR weight value is not a float")
			return false
		}
	}
	return true
}

func (q *combination) readAggregate(c *command.Call, word []byte) (ok bool) {
	switch {
	case command.IsWord(word, "sum"):
		q.aggregate = collection.Sum
	case command.IsWord(word, "min"):
		q.aggregate = collection.Min
	case command.IsWord(word, "max"):
		q.aggregate = collection.Max
	default:
		c.Out.Error(command.ErrSyntax)
		return false
	}
	return true
}

// sortByRank answers with an error if that is too much work.
func sortByRank(c *command.Call, members []collection.Scored) (ok bool) {
	if ok = c.Afford(command.SortSteps(len(members), collection.NameBytes(members))); ok {
		slices.SortFunc(members, func(a, b collection.Scored) int {
			if a.Score != b.Score {
				return cmp.Compare(a.Score, b.Score)
			}
			return strings.Compare(a.Member, b.Member)
		})
	}
	return ok
}

// store takes members in the order of their ranks.
func store(c *command.Call, members []collection.Scored) {
	collection.Store(c, members, setCost, memberCost, func() keyspace.Value {
		set := newSortedSet()
		for _, e := range members {
			set.Append(scored(e))
		}
		return set
	})
}
