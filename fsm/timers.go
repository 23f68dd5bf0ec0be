package fsm

import (
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/queue"
	"raftlist/fsm/reply"
	"raftlist/fsm/timers"
)

// clockSaveMillis is how often the cluster clock is written down while anything
// depends on it, and so the most that a restart of all nodes sets it back.
const clockSaveMillis = 1000

func (m *Machine) timersSet() int {
	return m.keys.ExpiriesSet + int(m.queues.lastID) + m.queues.remembered
}

// fireTimers does a bounded share of the work that is due. The leader appends entries until all is done.
func (m *Machine) fireTimers(budget int) {
	defer m.serveWaiters()
	for range budget {
		at, key := m.keys.NextExpiry()
		if at >= m.now.Wall {
			break
		}
		m.keys.Delete(key)
	}
	unheard := reply.Writer{Discard: true}
	for work := 0; work < budget; work++ {
		c := m.begin(client{}, false, &unheard, puttingBack)
		if at, key := m.queues.keys.NextExpiry(); at < m.now.Cluster {
			c.endHold(key, func(q *queue.Queue) *queue.Hold { return q.Fire(c.clock) })
		} else if m.queues.parted.Len() > 0 {
			c.endPartedLease()
		} else {
			break
		}
		m.keys.Settle()
		work += c.steps / m.rules.timerSteps
	}
}

// endHold moves on the element, if any, that pick returns.
func (c *call) endHold(key keyspace.Key, pick func(*queue.Queue) *queue.Hold) {
	c.db = key.DB
	c.spend(len(key.Name) / bytesPerStep)
	if c.keys.Find(key, c.now); c.machine.queues.find(key) == nil {
		return // The key had expired.
	}
	var h *queue.Hold
	c.editQueue(key, func(q *queue.Queue) {
		if h = pick(q); h != nil {
			c.machine.queues.release(q, h)
		}
	})
	switch {
	case h == nil:
		return
	case h.State == queue.Leased:
		c.giveBack(key, *h, 0)
	case h.State == queue.Claimed:
		c.reclaim(key, h)
	default:
		c.forward(key, *h)
	}
	c.spend(len(h.Element) / bytesPerStep)
}

// NextTimers returns the times, on each clock, at which an entry is next needed, or timers.Never.
func (m *Machine) NextTimers() entry.Time {
	next := entry.Time{Wall: timers.Never, Cluster: timers.Never}
	if at, _ := m.keys.NextExpiry(); at != timers.Never {
		next.Wall = at + 1
	}
	if at, _ := m.queues.keys.NextExpiry(); at != timers.Never {
		for _, member := range m.members {
			at = min(at, m.tiedLeasesEnd(member))
		}
		next.Cluster = min(at+1, m.now.Cluster+clockSaveMillis)
	}
	if m.queues.parted.Len() > 0 {
		next.Cluster = m.now.Cluster
	}
	return next
}
