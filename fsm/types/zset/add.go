package zset

import (
	"math"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/collection"
)

// scoreRules are the options of ZADD.
type scoreRules struct {
	onlyNew, onlyExisting, onlyGreater, onlyLess, countChanged, increment bool
}

// read takes the leading options and returns the scores and members after them.
func (r *scoreRules) read(args [][]byte) (pairs [][]byte) {
	for ; len(args) > 0; args = args[1:] {
		switch word := args[0]; {
		case command.IsWord(word, "nx"):
			r.onlyNew = true
		case command.IsWord(word, "xx"):
			r.onlyExisting = true
		case command.IsWord(word, "gt"):
			r.onlyGreater = true
		case command.IsWord(word, "lt"):
			r.onlyLess = true
		case command.IsWord(word, "ch"):
			r.countChanged = true
		case command.IsWord(word, "incr"):
			r.increment = true
		default:
			return args
		}
	}
	return nil
}

func (r scoreRules) problem(pairs [][]byte) string {
	switch {
	case len(pairs) == 0 || len(pairs)%2 != 0:
		return command.ErrSyntax
	case r.onlyNew && r.onlyExisting:
		return "ERR XX and NX options at the same time are not compatible"
	case r.onlyNew && (r.onlyGreater || r.onlyLess) || r.onlyGreater && r.onlyLess:
		return "ERR GT, LT, and/or NX options at the same time are not compatible"
	case r.increment && len(pairs) > 2:
		return "ERR INCR option supports a single increment-element pair"
	}
	return ""
}

// decide returns the score that a member should get, which may be NaN, and whether the rules allow it.
func (r scoreRules) decide(given, old float64, exists bool) (score float64, allowed bool) {
	if !exists {
		return given, !r.onlyExisting
	}
	if r.increment {
		given += old
	}
	refused := r.onlyNew || r.onlyGreater && given <= old || r.onlyLess && given >= old
	return given, !refused
}

// add is ZADD and ZINCRBY.
func add(preset scoreRules) func(*command.Call) {
	return func(c *command.Call) {
		rules := preset
		pairs := rules.read(c.Args[2:])
		if problem := rules.problem(pairs); problem != "" {
			c.Out.Error(problem)
			return
		}
		scores := make([]float64, len(pairs)/2)
		for i := range scores {
			var ok bool
			if scores[i], ok = readScore(c, pairs[2*i]); !ok {
				c.Out.Error("ERR value is not a valid float")
				return
			}
		}
		item, ok := collection.Find(c, Kind)
		switch {
		case !ok || !rules.onlyExisting && !membersFit(c, item, pairs):
		case rules.increment:
			incrementScore(c, item, rules, scores[0], pairs[1])
		default:
			setScores(c, item, rules, scores, pairs)
		}
	}
}

// membersFit looks members up only near the memory limit, where it matters which of them are new.
func membersFit(c *command.Call, item *keyspace.Item, pairs [][]byte) bool {
	growth := command.ArgumentBytes(pairs) + int64(len(pairs)/2)*memberCost
	if c.HasRoom(growth) {
		return true
	}
	growth = 0
	for i := 1; i < len(pairs); i += 2 {
		if _, exists := scoreOf(item, pairs[i]); !exists {
			growth += memberCost + int64(len(pairs[i]))
		}
	}
	return growth == 0 || c.Fits(growth)
}

func incrementScore(c *command.Call, item *keyspace.Item, rules scoreRules, by float64, member []byte) {
	old, exists := scoreOf(item, member)
	switch score, allowed := rules.decide(by, old, exists); {
	case !allowed:
		c.Out.Null()
	case math.IsNaN(score):
		c.Out.Error("ERR resulting score is not a number (NaN)")
	default:
		if !exists || score != old {
			putScore(c, edit(c, item), member, score, old, exists)
		}
		writeScore(c, score)
	}
}

func setScores(c *command.Call, item *keyspace.Item, rules scoreRules, scores []float64, pairs [][]byte) {
	counted, edited := 0, false
	for i, given := range scores {
		member := pairs[2*i+1]
		old, exists := scoreOf(item, member)
		score, allowed := rules.decide(given, old, exists)
		if !allowed || exists && score == old {
			continue
		}
		if !edited { // Only a real change may break a watch.
			item, edited = edit(c, item), true
		}
		putScore(c, item, member, score, old, exists)
		if !exists || rules.countChanged {
			counted++
		}
	}
	c.Out.Int(int64(counted))
}

func putScore(c *command.Call, item *keyspace.Item, member []byte, score, old float64, exists bool) {
	if weighPlacing(c, item, member, score); exists {
		weighPlacing(c, item, member, old)
	}
	setOf(item).Put(member, score)
}

// edit returns the item to add members to. A nil item is created under the command's key.
func edit(c *command.Call, item *keyspace.Item) *keyspace.Item {
	if item == nil {
		return c.Put(c.Key(c.Args[1]), newSortedSet())
	}
	return c.Keys.Edit(item)
}
