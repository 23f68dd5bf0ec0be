package queue

import (
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

// TimersSet rises with each deadline that is set. Only its change within an entry means anything.
func (all *Queues) TimersSet() int { return int(all.lastID) + all.remembered }

// NextDeadline is the earliest on the cluster clock, or timers.Never.
func (all *Queues) NextDeadline() int64 {
	at, _ := all.states.NextExpiry()
	return at
}

// EndsTiedLeases reports whether closed connections still have leases to end, which is due at once.
func (all *Queues) EndsTiedLeases() bool { return all.parted.Len() > 0 }

// FireTimer does one piece of the work that is due, and reports whether there was any.
func (all *Queues) FireTimer(c *command.Call) bool {
	if at, key := all.states.NextExpiry(); at < c.Clock {
		all.endHold(c, key, func(q *queueState) *hold { return q.Fire(c.Clock) })
	} else if all.EndsTiedLeases() {
		all.endPartedLease(c)
	} else {
		return false
	}
	return true
}

// endHold moves on the element, if any, that pick returns.
func (all *Queues) endHold(c *command.Call, key keyspace.Key, pick func(*queueState) *hold) {
	c.DB = key.DB
	c.Spend(len(key.Name) / command.BytesPerStep)
	if c.Keys.Find(key, c.Now); all.find(key) == nil {
		return // The key had expired.
	}
	var h *hold
	all.editQueue(c, key, func(q *queueState) {
		if h = pick(q); h != nil {
			all.release(q, h)
		}
	})
	switch {
	case h == nil:
		return
	case h.State == leased:
		all.giveBack(c, key, *h, 0)
	case h.State == claimed:
		all.reclaim(c, key, h)
	default:
		all.forward(c, key, *h)
	}
	c.Spend(len(h.Element) / command.BytesPerStep)
}
