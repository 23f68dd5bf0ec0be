package queue

import (
	"math"

	"raftlist/fsm/command"
	"raftlist/fsm/types/list"
)

// firstInfoFields are those that the first version has.
const firstInfoFields = 12

// info accepts a key of another type, since that is when elements are held.
func (h *handlers) info(c *command.Call) {
	c.Find(c.Args[1])
	key, v := c.BorrowKey(c.Args[1]), h.viewOf(c)
	policy, item := h.policies.inForce(c, key), v.list(key)
	s := v.stats(key, item, &policy)
	if !c.SteersQueues() {
		s.Dead += s.DeadUnknown
	} else if item != nil {
		c.Weigh(list.TimelineOf(item).Marks())
	}
	fields := []struct {
		name  string
		value int64
	}{
		{"ready", int64(s.Ready)}, {"leased", int64(s.Leased)}, {"delayed", int64(s.Delayed)}, {"waiting", int64(s.Waiting)},
		{"held", int64(s.Held)}, {"reclaimable", int64(s.Reclaimable)}, {"dead", int64(s.Dead)},
		{"total-taken", s.Taken}, {"total-acknowledged", s.Acknowledged}, {"total-returned", s.Returned},
		{"total-dead-lettered", s.DeadLettered}, {"total-duplicates", s.Duplicates},
		{"total-pushed", s.Pushed}, {"total-popped", s.Popped}, {"oldest-ms", s.OldestMillis}, {"paused", policy.Numbers[pausedField]},
	}
	if !c.SteersQueues() {
		fields = fields[:firstInfoFields]
	}
	c.Weigh(2 * queueSteps)
	c.Out.Map(len(fields))
	for _, field := range fields {
		c.Out.BulkString(field.name)
		c.Out.Int(field.value)
	}
}

func (h *handlers) pending(c *command.Call) {
	count := int64(100)
	o := options{c: c, rest: c.Args[2:]}
	for o.more() {
		if o.word("count") {
			count = o.number("COUNT", 1, math.MaxInt32)
		} else {
			o.unknown()
		}
	}
	if o.failed {
		return
	}
	q := h.store.at(c, c.Args[1])
	left := min(int(count), q.Count(leased))
	c.Weigh(left * 2 * command.ListedSteps)
	c.Out.Array(left)
	for lease := range q.Holds(leased) {
		if left--; left < 0 || c.ReplyFull() {
			return
		}
		c.Out.Array(4)
		h.writeLease(c, lease)
		c.Out.Int(max(lease.Due-c.Clock, 0))
	}
}
