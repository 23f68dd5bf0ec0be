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
func (f *flow) Admits(c *command.Call, name []byte, item *keyspace.Item, count int) bool {
	return f.admitsLength(c, c.BorrowKey(name), item.Len()+count)
}

func (f *flow) admitsLength(c *command.Call, key keyspace.Key, length int) bool {
	most := f.policies.setting(c, key, maxLengthField)
	if most == 0 || c.Mode == command.PuttingBack || f.roomUnder(most, key, length) >= 0 {
		return true
	}
	refuseFull(c, most)
	return false
}

// roomUnder is how many more elements a max-length allows beside those of a list of some length.
func (f *flow) roomUnder(most int64, key keyspace.Key, length int) int64 {
	return most - int64(length+f.store.find(key).Count(delayed))
}

func refuseFull(c *command.Call, most int64) {
	c.Refused = "QUEUEFULL the list would pass its max-length of " + strconv.FormatInt(most, 10)
	c.NoteRefusal(c.Refused)
	c.Out.Error(c.Refused)
}

// CanClaim answers with an error if moved elements would each have to remember a long name, or memory has no room for their deadlines.
func (f *flow) CanClaim(c *command.Call, source *keyspace.Item, destination []byte, count int) bool {
	key := c.BorrowKey(destination)
	if int64(count-1)*int64(holdCost+len(source.Name)) >= f.store.takeRoom(c, key) && f.policies.setting(c, key, reclaimAfterField) > 0 {
		c.RefuseTake()
		return false
	}
	if len(source.Name) > maxKeyBytes && f.policies.setting(c, key, reclaimAfterField) > 0 {
		c.MeetLimit("ERR the destination has reclaim-after, so the source's key can be at most 1024 bytes")
		return false
	}
	return true
}

// Claim starts the reclaim deadlines of count elements that are about to move, and
// returns their tags in the order taken: nil unless the destination has reclaim-after.
func (f *flow) Claim(c *command.Call, source, destination *keyspace.Item, from deque.End, count int) (tags []uint64) {
	millis := f.policies.setting(c, destination.Key, reclaimAfterField)
	if millis == 0 {
		return nil
	}
	// A pattern meant for processing lists may match their queue too. A redrive must not undo itself.
	if policy := f.policies.inForce(c, destination.Key); source.Name == policy.DeadLetterOf(destination.Name) || source.Name == destination.Name+archiveSuffix {
		return nil
	}
	c.Spend(count * holdSteps)
	elements, origin := list.Of(source), []byte(source.Name)
	f.store.change(c, destination.Key, func(q *queueState) {
		for depth := range count {
			tag := elements.Tag(from.Index(depth, elements.Len()))
			id := f.store.newID()
			q.Add(&hold{ID: id, State: claimed, Due: c.Clock + millis, Element: origin, End: from, History: historyOf(tag).Delivered(id, from)})
			tags = append(tags, claimTag(id))
		}
	})
	return tags
}

// Untag notes the reclaim deadline or origin, if any, of an element that is being removed.
func (f *flow) Untag(tag uint64) {
	if id, claimed := claimOf(tag); claimed {
		f.untagged = append(f.untagged, id)
	} else if l, ok := letterOf(tag); ok && l.origin() != 0 {
		f.leaving = append(f.leaving, l)
	}
}

// Removed ends what Untag has noted, and counts the elements that have left a list.
func (f *flow) Removed(c *command.Call, item *keyspace.Item, count int) {
	if len(f.untagged) > 0 {
		f.unclaim(c, item.Key, f.untagged)
		f.untagged = nil
	}
	if len(f.leaving) > 0 {
		f.uncount(c, item.Key, f.leaving)
		f.leaving = nil
	}
	if count > 0 && c.SteersQueues() {
		f.drained.removed(c, item, count)
	}
}

// trimElements removes count elements at an end of a list.
func (f *flow) trimElements(c *command.Call, item *keyspace.Item, end deque.End, count int) {
	item = c.Keys.Edit(item)
	list.Trim(c, item, end, count, f.untag)
	f.Removed(c, item, count)
}

// removeElement takes out the element at an index of a list that is being edited.
func (f *flow) removeElement(c *command.Call, item *keyspace.Item, index int) []byte {
	value, tag := list.Remove(c, item, index)
	f.Untag(tag)
	f.Removed(c, item, 1)
	return value
}

// forgetElements ends the deadlines, origins and totals of a list that goes as a whole.
func (f *flow) forgetElements(c *command.Call, key keyspace.Key) {
	var ids []uint64
	for h := range f.store.find(key).Holds(claimed) {
		ids = append(ids, h.ID)
	}
	f.unclaim(c, key, ids)
	f.dropOrigins(c, key)
	f.drained.forget(key)
}

// unclaim ends the deadlines, if any, of elements that have left a list.
func (f *flow) unclaim(c *command.Call, key keyspace.Key, ids []uint64) {
	if len(ids) == 0 || f.store.find(key).Count(claimed) == 0 {
		return
	}
	c.Weigh(len(ids) * holdSteps)
	f.store.change(c, key, func(q *queueState) {
		for _, id := range ids {
			if h := q.Find(claimed, id); h != nil {
				q.Remove(h)
			}
		}
	})
}

// reclaim takes an overdue element out of a processing list and gives it back to its source.
func (f *flow) reclaim(c *command.Call, key keyspace.Key, claim *hold) {
	item := c.Keys.Find(key, c.Now)
	if item == nil || item.Value.Kind() != list.Kind {
		return
	}
	index, found := list.Of(item).FindTag(claimTag(claim.ID))
	if !found {
		return
	}
	item = c.Keys.Edit(item)
	value, _ := list.Remove(c, item, index)
	f.Removed(c, item, 1)
	f.giveBack(c, keyspace.Key{DB: key.DB, Name: string(claim.Element)}, hold{Element: value, History: claim.History, End: claim.End}, afterBackoff)
}
