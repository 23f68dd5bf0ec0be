package fsm

import (
	"math"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/queue"
)

// QueueStats describes one queue.
type QueueStats struct {
	keyspace.Key
	Ready, Leased, Delayed, Held, Reclaimable, Waiting, Dead int
	queue.Totals
}

func (m *Machine) queueStats(key keyspace.Key, policy queue.Policy, now int64) QueueStats {
	stats := m.occupancy(key, now)
	stats.Dead = m.listLength(keyspace.Key{DB: key.DB, Name: policy.DeadLetterOf(key.Name)}, now)
	return stats
}

func (m *Machine) listLength(key keyspace.Key, now int64) int {
	if item := m.keys.Peek(key, now); item != nil && item.Value.Kind() == keyspace.List {
		return item.Value.Len()
	}
	return 0
}

// occupancy is queueStats without Dead, which takes a search of the policies.
func (m *Machine) occupancy(key keyspace.Key, now int64) QueueStats {
	q := m.queues.find(key)
	stats := QueueStats{Key: key, Ready: m.listLength(key, now), Leased: q.Count(queue.Leased), Delayed: q.Count(queue.Delayed),
		Held: q.Count(queue.Stuck), Reclaimable: q.Count(queue.Claimed), Waiting: m.lines.waiting(key, keyspace.List)}
	if q != nil {
		stats.Totals = q.Totals
	}
	return stats
}

// queueInfo accepts a key of another type, since that is when elements are held.
func queueInfo(c *call) {
	c.find(c.args[1])
	key := c.borrowKey(c.args[1])
	s := c.machine.queueStats(key, c.policy(key), c.now)
	fields := []struct {
		name  string
		value int64
	}{
		{"ready", int64(s.Ready)}, {"leased", int64(s.Leased)}, {"delayed", int64(s.Delayed)}, {"waiting", int64(s.Waiting)},
		{"held", int64(s.Held)}, {"reclaimable", int64(s.Reclaimable)}, {"dead", int64(s.Dead)},
		{"total-taken", s.Taken}, {"total-acknowledged", s.Acknowledged}, {"total-returned", s.Returned},
		{"total-dead-lettered", s.DeadLettered}, {"total-duplicates", s.Duplicates},
	}
	c.weigh(queueSteps)
	c.out.Map(len(fields))
	for _, field := range fields {
		c.out.BulkString(field.name)
		c.out.Int(field.value)
	}
}

func queuePending(c *call) {
	count := int64(100)
	o := options{c: c, rest: c.args[2:]}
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
	q := c.queueAt(c.args[1])
	left := min(int(count), q.Count(queue.Leased))
	c.weigh(left * 2 * listedSteps)
	c.out.Array(left)
	for lease := range q.Holds(queue.Leased) {
		if left--; left < 0 || c.replyFull() {
			return
		}
		c.out.Array(4)
		c.writeLease(lease)
		c.out.Int(max(lease.Due-c.clock, 0))
	}
}
