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

// flow moves elements between lists and the holds of their queues, as the policies say.
type flow struct {
	store    *store
	policies *policyTable
	drained  *drained
	// untagged are the reclaim deadlines of the elements that the removal under way takes.
	untagged []uint64
	// leaving are the letters among them that count for an origin.
	leaving []letter
	// untag is Untag, bound once so that a removal allocates nothing.
	untag func(tag uint64)
}

func newFlow(s *store, policies *policyTable, d *drained) *flow {
	f := &flow{store: s, policies: policies, drained: d}
	f.untag = f.Untag
	return f
}

// giveBack handles an element whose delivery came to nothing, and that no queue holds any more.
func (f *flow) giveBack(c *command.Call, key keyspace.Key, h hold, delayMillis int64) {
	policy := f.policies.inForce(c, key)
	if limit := policy.Numbers[maxDeliveriesField]; limit > 0 && h.History.Deliveries() >= limit {
		f.deadLetter(c, key, h.Element)
		return
	}
	if delayMillis == afterBackoff {
		delayMillis = policy.backoff(c, h.History.Deliveries())
	}
	f.store.change(c, key, func(q *queueState) { q.Totals.Returned++ })
	if h = (hold{Element: h.Element, History: h.History, End: h.End}); delayMillis > 0 {
		f.keep(c, key, h, delayed, delayMillis)
	} else {
		f.forward(c, key, h)
	}
}

func (f *flow) deadLetter(c *command.Call, key keyspace.Key, element []byte) {
	f.store.change(c, key, func(q *queueState) { q.Totals.DeadLettered++ })
	f.forward(c, key, hold{Element: element, Goal: toDead, End: deque.Right})
}

// keep holds an element for a while.
func (f *flow) keep(c *command.Call, key keyspace.Key, h hold, state holdState, millis int64) {
	if h.ID == 0 {
		h.ID = f.store.newID()
	}
	h.State, h.Due = state, c.Clock+millis
	f.store.weighHolds(c, key, 1)
	f.store.change(c, key, func(q *queueState) { q.Add(&h) })
}

// forward puts an element in the list that is its goal. No limit refuses it.
func (f *flow) forward(c *command.Call, key keyspace.Key, h hold) {
	switch h.Goal {
	case toDead:
		policy := f.policies.inForce(c, key)
		f.enter(c, key, policy.DeadLetterOf(key.Name), h, 0)
	case toArchive:
		f.archive(c, key, h, f.policies.inForce(c, key).Numbers[archiveLengthField])
	default:
		f.enter(c, key, key.Name, h, 0)
	}
}

func (f *flow) archive(c *command.Call, key keyspace.Key, h hold, length int64) {
	if length > 0 {
		f.enter(c, key, key.Name+archiveSuffix, h, int(length))
	}
}

// enter puts one of key's elements in a list, and trims that to most elements unless most is 0.
func (f *flow) enter(c *command.Call, key keyspace.Key, name string, h hold, most int) {
	target := keyspace.Key{DB: key.DB, Name: name}
	item := c.Keys.Find(target, c.Now)
	if item != nil && item.Value.Kind() != list.Kind {
		f.keep(c, key, h, stuck, stuckRetryMillis)
		return
	}
	item = list.Edit(c, target, item)
	elements := list.Of(item)
	depth := returnDepth(elements, h.End, h.History)
	if c.Weigh(command.ListedSteps + (len(name)+len(h.Element))/command.CopiedBytesPerStep); depth > 0 {
		list.WeighEdit(c, item, depth, len(h.Element))
		c.Weigh(command.TreeSteps(elements.Len()) + min(depth, elements.Len()-depth)/256)
	}
	tag := uint64(h.History)
	if h.Goal == toDead {
		tag = f.tagLetter(c, key, target, elements.Len())
	}
	elements.Insert(h.End, depth, h.Element, tag)
	list.Entered(c, item, h.End, depth, 1)
	if most > 0 && elements.Len() > most {
		f.trimElements(c, item, deque.Left, elements.Len()-most)
	}
}

// returnDepth places a returning element behind those that were first delivered before it and are already back.
func returnDepth(elements *deque.Deque, end deque.End, past history) int {
	staysAhead := func(depth int) bool {
		return historyOf(elements.Tag(end.Index(depth, elements.Len()))).Before(past)
	}
	if past == 0 || elements.Len() == 0 || !staysAhead(0) {
		return 0
	}
	return sort.Search(elements.Len(), func(depth int) bool { return !staysAhead(depth) })
}

// endHold moves on the element, if any, that pick returns.
func (f *flow) endHold(c *command.Call, key keyspace.Key, pick func(*queueState) *hold) {
	c.DB = key.DB
	c.Spend(len(key.Name) / command.BytesPerStep)
	if c.Keys.Find(key, c.Now); f.store.find(key) == nil {
		return // The key had expired.
	}
	var h *hold
	f.store.change(c, key, func(q *queueState) {
		if h = pick(q); h != nil {
			f.store.removeHold(q, h)
		}
	})
	switch {
	case h == nil:
		return
	case h.State == leased:
		f.giveBack(c, key, *h, afterBackoff)
	case h.State == claimed:
		f.reclaim(c, key, h)
	default:
		f.forward(c, key, *h)
	}
	c.Spend(len(h.Element) / command.BytesPerStep)
}

func (f *flow) endDisconnectedLease(c *command.Call) {
	if t, found := f.store.tied.nextToEnd(); found {
		f.endHold(c, t.key, func(q *queueState) *hold { return q.Find(leased, t.id) })
	}
}
