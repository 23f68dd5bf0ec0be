package queue

import (
	"sort"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
	"raftlist/fsm/types/list/deque"
)

const (
	// stuckRetryMillis is how often an element tries again to enter a key of the wrong type.
	stuckRetryMillis = 1000
	holdSteps        = 40
	queueSteps       = 64
)

func (all *Queues) editQueue(c *command.Call, key keyspace.Key, change func(*queueState)) {
	queues, _ := all.states.Len(key.DB)
	c.Weigh(queueSteps + 2*command.TreeSteps(queues) + len(key.Name)/command.CopiedBytesPerStep)
	all.edit(key, c.Clock, change)
}

// weighHolds counts adding or removing so many of a queue's holds or deduplication ids, each in two trees.
func (all *Queues) weighHolds(c *command.Call, key keyspace.Key, count int) {
	c.WeighChange(count * 2 * command.TreeSteps(all.find(key).Timers()))
}

// queueAt returns a key's queue for reading, or nil. A key that is past its expiry has none.
func (all *Queues) queueAt(c *command.Call, name []byte) *queueState {
	c.Find(name)
	return all.find(c.BorrowKey(name))
}

func (all *Queues) policy(c *command.Call, key keyspace.Key) queuePolicy {
	policy, steps := all.resolve(key)
	c.Spend(steps)
	c.Weigh(command.ListedSteps + 4*len(all.policies[key.DB].Patterns))
	return policy
}

// setting is a numeric field that is 0 by default. It costs nothing while there are no policies.
func (all *Queues) setting(c *command.Call, key keyspace.Key, field policyField) int64 {
	if len(all.policies[c.DB].All) == 0 {
		return 0
	}
	return all.policy(c, key).Numbers[field]
}

// giveBack handles an element whose delivery came to nothing, and that no queue holds any more.
func (all *Queues) giveBack(c *command.Call, key keyspace.Key, h hold, delayMillis int64) {
	limit := all.policy(c, key).Numbers[maxDeliveriesField]
	if limit > 0 && h.Mark.Deliveries() >= limit {
		all.editQueue(c, key, func(q *queueState) { q.Totals.DeadLettered++ })
		all.forward(c, key, hold{Element: h.Element, Goal: toDead, End: deque.Right})
		return
	}
	all.editQueue(c, key, func(q *queueState) { q.Totals.Returned++ })
	if h = (hold{Element: h.Element, Mark: h.Mark, End: h.End}); delayMillis > 0 {
		all.keep(c, key, h, delayed, delayMillis)
	} else {
		all.forward(c, key, h)
	}
}

// keep holds an element for a while.
func (all *Queues) keep(c *command.Call, key keyspace.Key, h hold, state holdState, millis int64) {
	if h.ID == 0 {
		h.ID = all.newID()
	}
	h.State, h.Due = state, c.Clock+millis
	all.weighHolds(c, key, 1)
	all.editQueue(c, key, func(q *queueState) { q.Add(&h) })
}

// forward puts an element in the list that is its goal. No limit refuses it.
func (all *Queues) forward(c *command.Call, key keyspace.Key, h hold) {
	switch h.Goal {
	case toDead:
		policy := all.policy(c, key)
		all.enter(c, key, policy.DeadLetterOf(key.Name), h, 0)
	case toArchive:
		all.archive(c, key, h, all.policy(c, key).Numbers[archiveLengthField])
	default:
		all.enter(c, key, key.Name, h, 0)
	}
}

func (all *Queues) archive(c *command.Call, key keyspace.Key, h hold, length int64) {
	if length > 0 {
		all.enter(c, key, key.Name+archiveSuffix, h, int(length))
	}
}

// enter puts one of key's elements in a list, and trims that to most elements unless most is 0.
func (all *Queues) enter(c *command.Call, key keyspace.Key, name string, h hold, most int) {
	target := keyspace.Key{DB: key.DB, Name: name}
	item := c.Keys.Find(target, c.Now)
	if item != nil && item.Value.Kind() != list.Kind {
		all.keep(c, key, h, stuck, stuckRetryMillis)
		return
	}
	item = list.Edit(c, target, item)
	elements := list.Of(item)
	depth := returnDepth(elements, h.End, h.Mark)
	if c.Weigh(command.ListedSteps + (len(name)+len(h.Element))/command.CopiedBytesPerStep); depth > 0 {
		list.WeighEdit(c, item, depth, len(h.Element))
		c.Weigh(command.TreeSteps(elements.Len()) + min(depth, elements.Len()-depth)/256)
	}
	elements.Insert(h.End, depth, h.Element, uint64(h.Mark))
	if most > 0 && elements.Len() > most {
		all.trimElements(c, item, deque.Left, elements.Len()-most)
	}
}

// returnDepth places a returning element behind those that were first delivered before it and are already back.
func returnDepth(elements *deque.Deque, end deque.End, mark history) int {
	staysAhead := func(depth int) bool {
		_, tag := elements.At(end.Index(depth, elements.Len()))
		return historyOf(tag).Before(mark)
	}
	if mark == 0 || elements.Len() == 0 || !staysAhead(0) {
		return 0
	}
	return sort.Search(elements.Len(), func(depth int) bool { return !staysAhead(depth) })
}
