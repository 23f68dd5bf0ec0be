package fsm

import (
	"math"
	"math/bits"

	"raftlist/fsm/codec"
	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/zset"
)

// sortedSetSteps is the work of finding or removing one member, and sortedSetSearchSteps of finding a rank.
const (
	sortedSetSteps       = 32
	sortedSetSearchSteps = 256
)

// sortedSetValue is a sorted set as the keyspace holds it.
type sortedSetValue struct{ *zset.Set }

func (sortedSetValue) Kind() keyspace.Kind { return keyspace.SortedSet }

func (s sortedSetValue) Clone() keyspace.Value { return sortedSetValue{s.Set.Clone()} }

func decodeSortedSet(r *codec.Reader) keyspace.Value { return sortedSetValue{zset.Decode(r)} }

// sortedSetOf returns an item's set. To change it, pass what Keyspace.Edit returned.
func sortedSetOf(item *keyspace.Item) *zset.Set { return item.Value.(sortedSetValue).Set }

// findSortedSet returns the item at the command's key, or nil. It answers with an error if that is not a sorted set.
func (c *call) findSortedSet() (item *keyspace.Item, ok bool) {
	return c.findKind(c.args[1], keyspace.SortedSet)
}

// scoreOf finds no member in a missing item.
func scoreOf(item *keyspace.Item, member []byte) (score float64, found bool) {
	if item == nil {
		return 0, false
	}
	return sortedSetOf(item).Score(member)
}

// weighPlacing counts adding a member to the order or taking it out, for which it may be compared with others of its score.
func (c *call) weighPlacing(item *keyspace.Item, member []byte, score float64) {
	steps := treeSteps(lengthOf(item))
	// The ends stay in the processor's cache. Only a trial changes enough members for that to be worth a look.
	if c.machine.trial.open && lengthOf(item) > hashtable.CachedItems && sortedSetOf(item).AtAnEnd(member, score) {
		steps = listedSteps
	}
	c.weighChange(steps + len(member)/copiedBytesPerStep)
}

// weighRankSearch counts finding the rank of a member or bound, which takes a look by rank for each halving.
func (c *call) weighRankSearch(item *keyspace.Item, sought []byte) {
	halvings := bits.Len(uint(lengthOf(item)))
	c.weigh(halvings * (lookupSteps(lengthOf(item))/2 + halvings + len(sought)/256))
}

func (c *call) formatScore(score float64) string {
	if c.weigh(8); score != math.Trunc(score) || math.Abs(score) > 1<<53 {
		c.weigh(32)
	}
	return zset.FormatScore(score)
}

func (c *call) writeScore(score float64) { c.out.Double(c.formatScore(score)) }

func (c *call) writeScored(e zset.Entry) {
	c.out.BulkString(e.Member)
	c.writeScore(e.Score)
}

// startScoredList starts a list of members with scores, which is flat in RESP2. Each then goes through writeListedScored.
func (c *call) startScoredList(count int) {
	if !c.out.RESP3 {
		count *= 2
	}
	c.out.Array(count)
}

func (c *call) writeListedScored(e zset.Entry) {
	if c.out.RESP3 {
		c.out.Array(2)
	}
	c.writeScored(e)
}
