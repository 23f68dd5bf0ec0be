package zset

import (
	"iter"
	"math"
	"math/bits"

	"raftlist/fsm/command"
	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/number"
	"raftlist/fsm/types/collection"
)

// Kind is the number by which snapshots know a sorted set.
const Kind keyspace.Kind = 6

func (*sortedSet) Kind() keyspace.Kind { return Kind }

func (*sortedSet) TypeName() string { return "zset" }

// Available implements wait.Awaitable.
func (s *sortedSet) Available() int { return s.Len() }

// ScoreOf implements collection.Source.
func (s *sortedSet) ScoreOf(member string) (score float64, found bool) { return s.scores.Get(member) }

// AllScored implements collection.Source, by rank.
func (s *sortedSet) AllScored(yield func(collection.Scored) bool) {
	s.order.Scan(func(e scored) bool { return yield(collection.Scored(e)) })
}

// Members is Walk without the scores.
func (s *sortedSet) Members(first, count int, reverse bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		s.Walk(first, count, reverse)(func(e scored) bool { return yield(e.Member) })
	}
}

// sortedSetSteps is the work of finding or removing one member, and sortedSetSearchSteps of finding a rank.
const (
	memberSteps = 32
	searchSteps = 256
)

// setOf returns an item's set. To change it, pass what Keyspace.Edit returned.
func setOf(item *keyspace.Item) *sortedSet { return item.Value.(*sortedSet) }

func scoresOf(item *keyspace.Item) *hashtable.Map[float64] { return setOf(item).Scores() }

// scoreOf finds no member in a missing item.
func scoreOf(item *keyspace.Item, member []byte) (score float64, found bool) {
	if item == nil {
		return 0, false
	}
	return setOf(item).Score(member)
}

// cachedMembers is about how many members stay in the processor's cache.
const cachedMembers = 2048

// weighPlacing counts adding a member to the order or taking it out, for which it may be compared with others of its score.
func weighPlacing(c *command.Call, item *keyspace.Item, member []byte, score float64) {
	steps := command.TreeSteps(item.Len())
	// The ends stay in the processor's cache. Only a trial changes enough members for that to be worth a look.
	if c.OnTrial() && item.Len() > cachedMembers && setOf(item).AtAnEnd(member, score) {
		steps = command.ListedSteps
	}
	c.WeighChange(steps + len(member)/command.CopiedBytesPerStep)
}

// weighRankSearch counts finding the rank of a member or bound, which takes a look by rank for each halving.
func weighRankSearch(c *command.Call, item *keyspace.Item, sought []byte) {
	halvings := bits.Len(uint(item.Len()))
	c.Weigh(halvings * (command.LookupSteps(item.Len())/2 + halvings + len(sought)/256))
}

func spellScore(c *command.Call, score float64) string {
	if c.Weigh(8); score != math.Trunc(score) || math.Abs(score) > 1<<53 {
		c.Weigh(32)
	}
	return formatScore(score)
}

func writeScore(c *command.Call, score float64) { c.Out.Double(spellScore(c, score)) }

func writeScored(c *command.Call, e scored) {
	c.Out.BulkString(e.Member)
	writeScore(c, e.Score)
}

// startScoredList starts a list of members with scores, which is flat in RESP2. Each then goes through writeListedScored.
func startScoredList(c *command.Call, count int) {
	if !c.Out.RESP3 {
		count *= 2
	}
	c.Out.Array(count)
}

func writeListedScored(c *command.Call, e scored) {
	if c.Out.RESP3 {
		c.Out.Array(2)
	}
	writeScored(c, e)
}

// readScore is parseScore, with its work counted.
func readScore(c *command.Call, text []byte) (score float64, ok bool) {
	c.Weigh(number.DoubleSteps(text))
	return parseScore(string(text))
}
