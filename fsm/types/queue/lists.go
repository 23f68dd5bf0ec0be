package queue

import (
	"strconv"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
	"raftlist/fsm/types/list/deque"
)

// Admits reports whether a list's max-length allows count more elements, and answers
// with an error if not. Delayed elements count, since nothing refuses them when they are due.
func (all *Queues) Admits(c *command.Call, name []byte, item *keyspace.Item, count int) bool {
	most := all.setting(c, c.BorrowKey(name), maxLengthField)
	if most == 0 || c.Mode == command.PuttingBack {
		return true
	}
	if int64(item.Len()+all.find(c.BorrowKey(name)).Count(delayed)+count) > most {
		c.Refused = "QUEUEFULL the list would pass its max-length of " + strconv.FormatInt(most, 10)
		c.Out.Error(c.Refused)
		return false
	}
	return true
}

// CanClaim answers with an error if moved elements would each have to remember a long name.
func (all *Queues) CanClaim(c *command.Call, source *keyspace.Item, destination []byte) bool {
	if len(source.Name) > maxKeyBytes && all.setting(c, c.BorrowKey(destination), reclaimAfterField) > 0 {
		c.MeetLimit("ERR the destination has reclaim-after, so the source's key can be at most 1024 bytes")
		return false
	}
	return true
}

// Claim starts the reclaim deadlines of count elements that are about to move, and
// returns their tags in the order taken: nil unless the destination has reclaim-after.
func (all *Queues) Claim(c *command.Call, source, destination *keyspace.Item, from deque.End, count int) (tags []uint64) {
	millis := all.setting(c, destination.Key, reclaimAfterField)
	if millis == 0 {
		return nil
	}
	// A pattern meant for processing lists may match their queue too. A redrive must not undo itself.
	if policy := all.policy(c, destination.Key); source.Name == policy.DeadLetterOf(destination.Name) || source.Name == destination.Name+archiveSuffix {
		return nil
	}
	c.Spend(count * holdSteps)
	elements, origin := list.Of(source), []byte(source.Name)
	all.editQueue(c, destination.Key, func(q *queueState) {
		for depth := range count {
			_, tag := elements.At(from.Index(depth, elements.Len()))
			id := all.newID()
			q.Add(&hold{ID: id, State: claimed, Due: c.Clock + millis, Element: origin, End: from, Mark: historyOf(tag).Delivered(id, from)})
			tags = append(tags, claimTag(id))
		}
	})
	return tags
}

// Untag notes the reclaim deadline, if any, of an element that is being removed.
func (all *Queues) Untag(tag uint64) {
	if id, claimed := claimOf(tag); claimed {
		all.untagged = append(all.untagged, id)
	}
}

// Removed ends the deadlines that Untag has noted.
func (all *Queues) Removed(c *command.Call, key keyspace.Key) {
	if len(all.untagged) > 0 {
		all.unclaim(c, key, all.untagged)
		all.untagged = nil
	}
}

// trimElements removes count elements at an end of a list.
func (all *Queues) trimElements(c *command.Call, item *keyspace.Item, end deque.End, count int) {
	list.Of(c.Keys.Edit(item)).Trim(end, count, all.untag)
	all.Removed(c, item.Key)
}

// unclaim ends the deadlines, if any, of elements that have left a list.
func (all *Queues) unclaim(c *command.Call, key keyspace.Key, ids []uint64) {
	if len(ids) == 0 || all.find(key).Count(claimed) == 0 {
		return
	}
	c.Weigh(len(ids) * holdSteps)
	all.editQueue(c, key, func(q *queueState) {
		for _, id := range ids {
			if h := q.Find(claimed, id); h != nil {
				q.Remove(h)
			}
		}
	})
}

// EndClaims ends the deadlines of a list that is about to be renamed or replaced.
func (all *Queues) EndClaims(c *command.Call, key keyspace.Key) {
	var ids []uint64
	for h := range all.find(key).Holds(claimed) {
		ids = append(ids, h.ID)
	}
	all.unclaim(c, key, ids)
}

// reclaim takes an overdue element out of a processing list and gives it back to its source.
func (all *Queues) reclaim(c *command.Call, key keyspace.Key, claim *hold) {
	item := c.Keys.Find(key, c.Now)
	if item == nil || item.Value.Kind() != list.Kind {
		return
	}
	index, found := list.Of(item).FindTag(claimTag(claim.ID))
	if !found {
		return
	}
	value, _ := list.Of(c.Keys.Edit(item)).Remove(index)
	all.giveBack(c, keyspace.Key{DB: key.DB, Name: string(claim.Element)}, hold{Element: deque.Keep(value), Mark: claim.Mark, End: claim.End}, 0)
}
