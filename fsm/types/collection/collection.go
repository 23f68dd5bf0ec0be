// Package collection has what the commands of hashes, sets and sorted sets share, since each keeps members by name.
package collection

import (
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/grow"
	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/scan"
)

// TableCost is charged for the hash table of a set or hash.
const TableCost = 160

// Find is Call.FindKind for a command whose arguments after the key name members. It counts looking those up.
func Find(c *command.Call, kind keyspace.Kind) (item *keyspace.Item, ok bool) {
	if item, ok = c.FindKind(c.Args[1], kind); ok {
		weighMembers(c, item)
	}
	return item, ok
}

// weighMembers counts looking up, or changing, the members that the command's arguments name.
func weighMembers(c *command.Call, item *keyspace.Item) {
	members, each := len(c.Args)-2, 6+command.LookupSteps(item.Len())*3/4
	if c.Row.Accepts(4) && !c.Row.Accepts(3) { // Each comes with a value or score.
		members /= 2
	}
	if c.Row.Is(command.Write) {
		c.WeighChange(members * each)
	} else {
		c.Weigh(members * each)
	}
}

// Count returns the handler that answers with the number of members.
func Count(kind keyspace.Kind) func(*command.Call) {
	return func(c *command.Call) {
		if item, ok := c.FindKind(c.Args[1], kind); ok {
			c.Out.Int(int64(item.Len()))
		}
	}
}

// AnswerEach answers with an array that has an item for each member named after the key. The key's item may be nil.
func AnswerEach(c *command.Call, kind keyspace.Kind, write func(c *command.Call, item *keyspace.Item, member []byte)) {
	if item, ok := Find(c, kind); ok {
		c.Out.Array(len(c.Args) - 2)
		for i := 2; i < len(c.Args) && !c.ReplyFull(); i++ {
			write(c, item, c.Args[i])
		}
	}
}

// Remove is SREM or HDEL. It edits the item only if something is there to remove.
func Remove(c *command.Call, kind keyspace.Kind, has func(*keyspace.Item, []byte) bool, remove func(*keyspace.Item, string)) {
	item, ok := Find(c, kind)
	if !ok {
		return
	}
	before := item.Len()
	if first := slices.IndexFunc(c.Args[2:], func(name []byte) bool { return has(item, name) }); first >= 0 {
		item = c.Keys.Edit(item)
		for _, name := range c.Args[2+first:] {
			remove(item, command.BorrowText(name))
		}
	}
	c.Out.Int(int64(before - item.Len()))
}

// Fits is Call.Fits for a command that adds to item the members named by every stride-th argument after the key.
func Fits(c *command.Call, item *keyspace.Item, stride int, costEach int64, has func(*keyspace.Item, []byte) bool) bool {
	given := c.Args[2:]
	overhead := int64(len(given)/stride) * costEach
	// Dispatch may be wrong by the cost of a key, so a small command never fails halfway through a transaction.
	if overhead <= keyspace.ItemCost || c.HasRoom(command.ArgumentBytes(given)+overhead) {
		return true
	}
	var growth int64
	for ; len(given) > 0; given = given[stride:] {
		if !has(item, given[0]) {
			growth += command.ArgumentBytes(given[:stride]) + costEach
		}
	}
	return growth <= keyspace.ItemCost || c.Fits(growth)
}

// As in Redis, a value is scanned in one step if it has up to wholeScanMembers and none is longer than shortBytes.
// BullMQ's pages of a job's children count on more steps otherwise. Up to fewMembers are never worth a second step.
const (
	wholeScanMembers = 128
	shortBytes       = 64
	fewMembers       = 32
)

func hasLongMember[V any](c *command.Call, members *hashtable.Map[V], scope scan.Scope, valueText func(V) string) bool {
	c.Weigh(members.Len() * command.ListedSteps)
	for name, value := range members.All {
		if len(name) > shortBytes || scope == scan.Fields && len(valueText(value)) > shortBytes {
			return true
		}
	}
	return false
}

// Scan is all of HSCAN, SSCAN or ZSCAN. valueText is nil where members have no value.
func Scan[V any](c *command.Call, kind keyspace.Kind, scope scan.Scope, membersOf func(*keyspace.Item) *hashtable.Map[V], valueText func(V) string) {
	cursor, ok := scan.Cursor(c, c.Args[2])
	if !ok {
		return
	}
	item, ok := c.FindKind(c.Args[1], kind)
	if !ok {
		return
	}
	if item == nil {
		scan.StartReply(c, 0)
		c.Out.Array(0)
		return
	}
	search, problem := scan.Parse(cursor, c.Args[3:], scope)
	if problem != "" {
		c.Out.Error(problem)
		return
	}
	if size := item.Value.Len(); size <= wholeScanMembers {
		search.Count = max(search.Count, fewMembers)
		if size > search.Count && (!c.PagesLongMembers() || !hasLongMember(c, membersOf(item), scope, valueText)) {
			search.Count = wholeScanMembers
		}
	}
	var texts []string
	matcher := c.Matcher(search.Pattern)
	next := membersOf(item).Scan(search.Cursor, search.Count, func(name string, value V) {
		if scan.Spend(c, name); matcher.Match(name) {
			if texts = grow.Append(texts, name); valueText != nil && !search.NoValues {
				texts = grow.Append(texts, valueText(value))
			}
		}
	})
	if c.MatchedAll(matcher) {
		scan.StartReply(c, next)
		c.WriteStrings(texts)
	}
}
