package fsm

import (
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/fsm/timers"
	"raftlist/fsm/types/queue"
)

// clockSaveMillis is how often the cluster clock is written down while anything
// depends on it, and so the most that a restart of all nodes sets it back.
const clockSaveMillis = 1000

func (m *Machine) timersSet() int {
	return m.keys.ExpiriesSet + m.queues.TimersSet()
}

// fireTimers does a bounded share of the work that is due. The leader appends entries until all is done.
func (m *Machine) fireTimers(budget int) {
	defer m.serveWaiters()
	defer m.followMemory(m.quota.UsedBytes(), false)
	for range budget {
		at, key := m.keys.NextExpiry()
		if at >= m.now.Wall {
			break
		}
		m.keys.Expire(key)
	}
	unheard := reply.Writer{Discard: true}
	for work := 0; work < budget; work++ {
		c := m.begin(command.Client{}, false, &unheard, command.PuttingBack)
		if !m.queues.FireTimer(c) {
			break
		}
		m.keys.Settle()
		work += c.Steps / m.rules.timerSteps
	}
}

// NextTimers returns the times, on each clock, at which an entry is next needed, or timers.Never.
func (m *Machine) NextTimers() entry.Time {
	next := entry.Time{Wall: timers.Never, Cluster: timers.Never}
	if at, _ := m.keys.NextExpiry(); at != timers.Never {
		next.Wall = at + 1
	}
	if at := m.queues.NextDeadline(); at != timers.Never {
		for _, member := range m.members {
			at = min(at, m.tiedLeasesEnd(member))
		}
		next.Cluster = min(at+1, m.now.Cluster+clockSaveMillis)
	}
	if m.queues.EndsTiedLeases() {
		next.Cluster = m.now.Cluster
	}
	return next
}

// endAbsentLeases ends the tied leases of members that have been absent for too long.
func (m *Machine) endAbsentLeases() {
	for _, member := range m.members {
		if m.tiedLeasesEnd(member) < m.now.Cluster {
			m.queues.DisconnectNode(member.Last.Node)
		}
	}
}

func (m *Machine) tiedLeasesEnd(member *member) int64 {
	if member.absent && m.queues.HoldsNode(member.Last.Node) {
		return member.absentSince + queue.TiedGraceMillis
	}
	return timers.Never
}
