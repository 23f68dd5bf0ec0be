package fsm

import (
	"sort"

	"raftlist/fsm/deque"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/queue"
)

const (
	// stuckRetryMillis is how often an element tries again to enter a key of the wrong type.
	stuckRetryMillis = 1000
	holdSteps        = 40
)

func (c *call) editQueue(key keyspace.Key, change func(*queue.Queue)) {
	queues, _ := c.machine.queues.keys.Len(key.DB)
	c.weigh(queueSteps + 2*treeSteps(queues) + len(key.Name)/copiedBytesPerStep)
	c.machine.queues.edit(key, c.clock, change)
}

// weighHolds counts adding or removing so many of a queue's holds or deduplication ids, each in two trees.
func (c *call) weighHolds(key keyspace.Key, count int) {
	c.weighChange(count * 2 * treeSteps(c.machine.queues.find(key).Timers()))
}

// queueAt returns a key's queue for reading, or nil. A key that is past its expiry has none.
func (c *call) queueAt(name []byte) *queue.Queue {
	c.find(name)
	return c.machine.queues.find(c.borrowKey(name))
}

func (c *call) policy(key keyspace.Key) queue.Policy {
	policy, steps := c.machine.queues.resolve(key)
	c.spend(steps)
	c.weigh(listedSteps + 4*len(c.machine.queues.policies[key.DB].Patterns))
	return policy
}

// setting is a numeric field that is 0 by default. It costs nothing while there are no policies.
func (c *call) setting(name []byte, field queue.Field) int64 {
	if len(c.machine.queues.policies[c.db].All) == 0 {
		return 0
	}
	return c.policy(c.borrowKey(name)).Numbers[field]
}

// giveBack handles an element whose delivery came to nothing, and that no queue holds any more.
func (c *call) giveBack(key keyspace.Key, h queue.Hold, delayMillis int64) {
	limit := c.policy(key).Numbers[queue.DeliveryLimit]
	if limit > 0 && h.Mark.Deliveries() >= limit {
		c.editQueue(key, func(q *queue.Queue) { q.Totals.DeadLettered++ })
		c.forward(key, queue.Hold{Element: h.Element, Goal: queue.Dead, End: deque.Right})
		return
	}
	c.editQueue(key, func(q *queue.Queue) { q.Totals.Returned++ })
	if h = (queue.Hold{Element: h.Element, Mark: h.Mark, End: h.End}); delayMillis > 0 {
		c.keep(key, h, queue.Delayed, delayMillis)
	} else {
		c.forward(key, h)
	}
}

// keep holds an element for a while.
func (c *call) keep(key keyspace.Key, h queue.Hold, state queue.State, millis int64) {
	if h.ID == 0 {
		h.ID = c.machine.queues.newID()
	}
	h.State, h.Due = state, c.clock+millis
	c.weighHolds(key, 1)
	c.editQueue(key, func(q *queue.Queue) { q.Add(&h) })
}

// forward puts an element in the list that is its goal. No limit refuses it.
func (c *call) forward(key keyspace.Key, h queue.Hold) {
	switch h.Goal {
	case queue.Dead:
		policy := c.policy(key)
		c.enter(key, policy.DeadLetterOf(key.Name), h, 0)
	case queue.Archive:
		c.archive(key, h, c.policy(key).Numbers[queue.ArchiveLength])
	default:
		c.enter(key, key.Name, h, 0)
	}
}

func (c *call) archive(key keyspace.Key, h queue.Hold, length int64) {
	if length > 0 {
		c.enter(key, key.Name+queue.ArchiveSuffix, h, int(length))
	}
}

// enter puts one of key's elements in a list, and trims that to most elements unless most is 0.
func (c *call) enter(key keyspace.Key, name string, h queue.Hold, most int) {
	target := keyspace.Key{DB: key.DB, Name: name}
	item := c.keys.Find(target, c.now)
	if item != nil && item.Value.Kind() != keyspace.List {
		c.keep(key, h, queue.Stuck, stuckRetryMillis)
		return
	}
	item = c.editList(target, item)
	list := listOf(item)
	depth := returnDepth(list, h.End, h.Mark)
	if c.weigh(listedSteps + (len(name)+len(h.Element))/copiedBytesPerStep); depth > 0 {
		c.weighListEdit(item, depth, len(h.Element))
		c.weigh(treeSteps(list.Len()) + min(depth, list.Len()-depth)/256)
	}
	list.Insert(h.End, depth, h.Element, uint64(h.Mark))
	if most > 0 && list.Len() > most {
		c.trimElements(item, deque.Left, list.Len()-most)
	}
}

// returnDepth places a returning element behind those that were first delivered before it and are already back.
func returnDepth(list *deque.Deque, end deque.End, mark queue.Mark) int {
	staysAhead := func(depth int) bool {
		_, tag := list.At(end.Index(depth, list.Len()))
		return queue.MarkOf(tag).Before(mark)
	}
	if mark == 0 || list.Len() == 0 || !staysAhead(0) {
		return 0
	}
	return sort.Search(list.Len(), func(depth int) bool { return !staysAhead(depth) })
}

// canReclaimTo answers with an error if moved elements would each have to remember a long name.
func (c *call) canReclaimTo(source *keyspace.Item) bool {
	if len(source.Name) > queue.MaxKeyBytes && c.setting(c.args[2], queue.ReclaimAfter) > 0 {
		c.meetLimit("ERR the destination has reclaim-after, so the source's key can be at most 1024 bytes")
		return false
	}
	return true
}

// claimMoved starts the reclaim deadlines of count elements that are about to move, and
// returns their tags in the order taken: nil unless the destination has reclaim-after.
func (c *call) claimMoved(source, destination *keyspace.Item, from deque.End, count int) (tags []uint64) {
	millis := c.setting(c.args[2], queue.ReclaimAfter)
	if millis == 0 {
		return nil
	}
	// A pattern meant for processing lists may match their queue too. A redrive must not undo itself.
	if policy := c.policy(destination.Key); source.Name == policy.DeadLetterOf(destination.Name) || source.Name == destination.Name+queue.ArchiveSuffix {
		return nil
	}
	c.spend(count * holdSteps)
	list, origin := listOf(source), []byte(source.Name)
	c.editQueue(destination.Key, func(q *queue.Queue) {
		for depth := range count {
			_, tag := list.At(from.Index(depth, list.Len()))
			id := c.machine.queues.newID()
			q.Add(&queue.Hold{ID: id, State: queue.Claimed, Due: c.clock + millis, Element: origin, End: from, Mark: queue.MarkOf(tag).Delivered(id, from)})
			tags = append(tags, queue.ClaimTag(id))
		}
	})
	return tags
}

// unclaim ends the deadlines, if any, of elements that have left a list.
func (c *call) unclaim(key keyspace.Key, ids []uint64) {
	if len(ids) == 0 || c.machine.queues.find(key).Count(queue.Claimed) == 0 {
		return
	}
	c.weigh(len(ids) * holdSteps)
	c.editQueue(key, func(q *queue.Queue) {
		for _, id := range ids {
			if h := q.Find(queue.Claimed, id); h != nil {
				q.Remove(h)
			}
		}
	})
}

// unclaimAll ends the deadlines of a list that is about to be renamed or replaced.
func (c *call) unclaimAll(key keyspace.Key) {
	var ids []uint64
	for h := range c.machine.queues.find(key).Holds(queue.Claimed) {
		ids = append(ids, h.ID)
	}
	c.unclaim(key, ids)
}

// reclaim takes an overdue element out of a processing list and gives it back to its source.
func (c *call) reclaim(key keyspace.Key, claim *queue.Hold) {
	item := c.keys.Find(key, c.now)
	if item == nil || item.Value.Kind() != keyspace.List {
		return
	}
	index, found := listOf(item).FindTag(queue.ClaimTag(claim.ID))
	if !found {
		return
	}
	value, _ := listOf(c.keys.Edit(item)).Remove(index)
	c.giveBack(keyspace.Key{DB: key.DB, Name: string(claim.Element)}, queue.Hold{Element: deque.Keep(value), Mark: claim.Mark, End: claim.End}, 0)
}
