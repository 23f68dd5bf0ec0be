package stream

import "raftlist/fsm/keyspace"

// Added is how many entries an item of this Kind has ever had.
func Added(item *keyspace.Item) int64 { return streamOf(item).added }

// GroupCount is how many groups an item of this Kind has.
func GroupCount(item *keyspace.Item) int { return streamOf(item).groups.Len() }

// LastDelivered is the id up to which a group has read an item of this Kind.
func LastDelivered(item *keyspace.Item, group string) (id string, found bool) {
	g, found := streamOf(item).groups.Get(group)
	if !found {
		return "", false
	}
	return string(g.last.appendTo(nil)), true
}
