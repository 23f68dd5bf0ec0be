package zset

import (
	"raftlist/fsm/command"
	"raftlist/fsm/types/collection"
)

func remove(c *command.Call) {
	item, ok := collection.Find(c, Kind)
	if !ok {
		return
	}
	var removed int64
	for _, member := range c.Args[2:] {
		if score, found := scoreOf(item, member); found {
			if removed++; removed == 1 {
				item = c.Keys.Edit(item)
			}
			weighPlacing(c, item, member, score)
			setOf(item).Remove(member)
		}
	}
	c.Out.Int(removed)
}

func removeRange(by rangeBasis) func(*command.Call) {
	return func(c *command.Call) {
		if span, ok := findSpan(c, c.Args[1:], by, false); ok {
			removeRanks(c, span)
			c.Out.Int(int64(span.count))
		}
	}
}

func removeRanks(c *command.Call, span rankRange) {
	if span.count > 0 {
		set := setOf(c.Keys.Edit(span.item))
		before := set.Bytes()
		if span.count < set.Len() {
			c.WeighChange(span.count * command.LookupSteps(set.Len()) / 2)
		}
		if span.first > 0 && span.first+span.count < set.Len() { // The tree counts its way to each of these.
			c.Weigh(span.count * command.TreeSteps(set.Len()))
		}
		set.RemoveRanks(span.first, span.count)
		c.Spend(span.count*memberSteps + int((before-set.Bytes())/command.BytesPerStep))
	}
}
