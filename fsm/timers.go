package fsm

import (
	"math"

	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/queue"
	"raftlist/fsm/reply"
	"raftlist/fsm/timers"
)

const (
	// tiedGraceMillis keeps a node's tied leases through a short absence, such as an election.
	tiedGraceMillis = 1000
	// clockSaveMillis is how often the cluster clock is written down while anything
	// depends on it, and so the most that a restart of all nodes sets it back.
	clockSaveMillis = 1000
)

func (m *Machine) endAbsentTies() {
	for _, member := range m.members {
		if m.tiedLeasesEnd(member) < m.now.Cluster {
			m.endTiedLeases(member.Last.Node, 0, math.MaxUint64)
		}
	}
}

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
	for work := 0; work < budget; work++ {
		at, key := m.queues.keys.NextExpiry()
		if at >= m.now.Cluster {
			break
		}
		c := m.begin(client{}, false, &reply.Writer{Discard: true}, puttingBack)
		work += c.fireQueueTimer(key) / timerBytes
		m.keys.Settle()
	}
}

// fireQueueTimer returns the size of the element that it moved.
func (c *call) fireQueueTimer(key keyspace.Key) (bytes int) {
	c.db = key.DB
	if c.keys.Find(key, c.now); c.machine.queues.find(key) == nil {
		return 0 // The key had expired.
	}
	var h *queue.Hold
	c.editQueue(key, func(q *queue.Queue) {
		if h = q.Fire(c.clock()); h != nil {
			c.machine.queues.release(q, h)
		}
	})
	switch {
	case h == nil:
		return 0
	case h.State == queue.Leased:
		c.giveBack(key, *h, 0)
	case h.State == queue.Claimed:
		c.reclaim(key, h)
	default:
		c.forward(key, *h)
	}
	return len(h.Element)
}

// endTiedLeases makes the leases of a node's connections from first to last overdue.
func (m *Machine) endTiedLeases(node, first, last uint64) {
	for _, t := range m.queues.tiesOf(node, first, last, math.MaxInt) {
		m.queues.edit(t.key, m.now.Cluster, func(q *queue.Queue) {
			lease := q.Find(queue.Leased, t.id)
			ended := *lease
			ended.Due, ended.Owner = -1, queue.Owner{}
			m.queues.release(q, lease)
			q.Add(&ended)
		})
	}
}

func (m *Machine) hasTiedLeases(node, first, last uint64) bool {
	return m.queues.tied.Len() > 0 && len(m.queues.tiesOf(node, first, last, 1)) > 0
}

func (m *Machine) tiedLeasesEnd(member *member) int64 {
	if member.absent && m.hasTiedLeases(member.Last.Node, 0, math.MaxUint64) {
		return member.absentSince + tiedGraceMillis
	}
	return timers.Never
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
	return next
}
