package fsm

import (
	"math"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/zset"
)

// scoreRules are the options of ZADD.
type scoreRules struct {
	onlyNew, onlyExisting, onlyGreater, onlyLess, countChanged, increment bool
}

// read takes the leading options and returns the scores and members after them.
func (r *scoreRules) read(args [][]byte) (pairs [][]byte) {
	for ; len(args) > 0; args = args[1:] {
		switch word := args[0]; {
		case isWord(word, "nx"):
			r.onlyNew = true
		case isWord(word, "xx"):
			r.onlyExisting = true
		case isWord(word, "gt"):
			r.onlyGreater = true
		case isWord(word, "lt"):
			r.onlyLess = true
		case isWord(word, "ch"):
			r.countChanged = true
		case isWord(word, "incr"):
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
		return errSyntax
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

// sortedSetAdd is ZADD and ZINCRBY.
func sortedSetAdd(preset scoreRules) func(*call) {
	return func(c *call) {
		rules := preset
		pairs := rules.read(c.args[2:])
		if problem := rules.problem(pairs); problem != "" {
			c.out.Error(problem)
			return
		}
		scores := make([]float64, len(pairs)/2)
		for i := range scores {
			var ok bool
			if scores[i], ok = c.parseScore(pairs[2*i]); !ok {
				c.out.Error("ERR value is not a valid float")
				return
			}
		}
		item, ok := c.findSortedSet()
		switch {
		case !ok || !rules.onlyExisting && !c.membersFit(item, pairs):
		case rules.increment:
			c.incrementScore(item, rules, scores[0], pairs[1])
		default:
			c.setScores(item, rules, scores, pairs)
		}
	}
}

// membersFit looks members up only near the memory limit, where it matters which of them are new.
func (c *call) membersFit(item *keyspace.Item, pairs [][]byte) bool {
	growth := argumentBytes(pairs) + int64(len(pairs)/2)*zset.MemberCost
	if c.machine.hasRoom(growth) {
		return true
	}
	growth = 0
	for i := 1; i < len(pairs); i += 2 {
		if _, exists := scoreOf(item, pairs[i]); !exists {
			growth += zset.MemberCost + int64(len(pairs[i]))
		}
	}
	return growth == 0 || c.fits(growth)
}

func (c *call) incrementScore(item *keyspace.Item, rules scoreRules, by float64, member []byte) {
	old, exists := scoreOf(item, member)
	switch score, allowed := rules.decide(by, old, exists); {
	case !allowed:
		c.out.Null()
	case math.IsNaN(score):
		c.out.Error("ERR resulting score is not a number (NaN)")
	default:
		if !exists || score != old {
			c.putScore(c.editSortedSet(item), member, score, old, exists)
		}
		c.writeScore(score)
	}
}

func (c *call) setScores(item *keyspace.Item, rules scoreRules, scores []float64, pairs [][]byte) {
	counted, edited := 0, false
	for i, given := range scores {
		member := pairs[2*i+1]
		old, exists := scoreOf(item, member)
		score, allowed := rules.decide(given, old, exists)
		if !allowed || exists && score == old {
			continue
		}
		if !edited { // Only a real change may break a watch.
			item, edited = c.editSortedSet(item), true
		}
		c.putScore(item, member, score, old, exists)
		if !exists || rules.countChanged {
			counted++
		}
	}
	c.out.Int(int64(counted))
}

func (c *call) putScore(item *keyspace.Item, member []byte, score, old float64, exists bool) {
	if c.weighPlacing(item, member, score); exists {
		c.weighPlacing(item, member, old)
	}
	sortedSetOf(item).Put(member, score)
}

// editSortedSet returns the item to add members to. A nil item is created under the command's key.
func (c *call) editSortedSet(item *keyspace.Item) *keyspace.Item {
	if item == nil {
		return c.put(c.key(c.args[1]), sortedSetValue{zset.New()})
	}
	return c.keys.Edit(item)
}
