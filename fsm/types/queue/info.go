package queue

import (
	"math"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
)

// Stats describes one queue.
type Stats struct {
	keyspace.Key
	Ready, Leased, Delayed, Held, Reclaimable, Waiting, Dead int
	Totals
}

func (all *Queues) queueStats(key keyspace.Key, policy queuePolicy, now int64) Stats {
	stats := all.occupancy(key, now)
	stats.Dead = all.listLength(keyspace.Key{DB: key.DB, Name: policy.DeadLetterOf(key.Name)}, now)
	return stats
}

func (all *Queues) listLength(key keyspace.Key, now int64) int {
	if item := all.lists.Peek(key, now); item != nil && item.Value.Kind() == list.Kind {
		return item.Value.Len()
	}
	return 0
}

// occupancy is queueStats without Dead, which takes a search of the policies.
func (all *Queues) occupancy(key keyspace.Key, now int64) Stats {
	q := all.find(key)
	stats := Stats{Key: key, Ready: all.listLength(key, now), Leased: q.Count(leased), Delayed: q.Count(delayed),
		Held: q.Count(stuck), Reclaimable: q.Count(claimed), Waiting: all.waiters.Count(key, list.Kind)}
	if q != nil {
		stats.Totals = q.Totals
	}
	return stats
}

// info accepts a key of another type, since that is when elements are held.
func (all *Queues) info(c *command.Call) {
	c.Find(c.Args[1])
	key := c.BorrowKey(c.Args[1])
	s := all.queueStats(key, all.policy(c, key), c.Now)
	fields := []struct {
		name  string
		value int64
	}{
		{"ready", int64(s.Ready)}, {"leased", int64(s.Leased)}, {"delayed", int64(s.Delayed)}, {"waiting", int64(s.Waiting)},
		{"held", int64(s.Held)}, {"reclaimable", int64(s.Reclaimable)}, {"dead", int64(s.Dead)},
		{"total-taken", s.Taken}, {"total-acknowledged", s.Acknowledged}, {"total-returned", s.Returned},
		{"total-dead-lettered", s.DeadLettered}, {"total-duplicates", s.Duplicates},
	}
	c.Weigh(queueSteps)
	c.Out.Map(len(fields))
	for _, field := range fields {
		c.Out.BulkString(field.name)
		c.Out.Int(field.value)
	}
}

func (all *Queues) pending(c *command.Call) {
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
	q := all.queueAt(c, c.Args[1])
	left := min(int(count), q.Count(leased))
	c.Weigh(left * 2 * command.ListedSteps)
	c.Out.Array(left)
	for lease := range q.Holds(leased) {
		if left--; left < 0 || c.ReplyFull() {
			return
		}
		c.Out.Array(4)
		all.writeLease(c, lease)
		c.Out.Int(max(lease.Due-c.Clock, 0))
	}
}
