package fsm

import (
	"cmp"
	"math"
	"slices"

	"raftlist/fsm/entry"
)

// Member is what the machine knows of a node.
type Member struct {
	// Last is the node's last batch that was applied. Its Boot is 0 before the first.
	Last    entry.BatchID
	Profile entry.Profile
	// DiskBytes is the room for data that the node last reported, or 0.
	DiskBytes int64
}

type member struct {
	Member
	// absent members' waiters keep their places but hold up nobody.
	absent      bool
	absentSince int64
	pops        recentPops
	// answer is set while an entry with a new batch from this member is applied.
	answer *answer
	// expectedBytes is about how much this node will render for the next batch. It is no part of the state.
	expectedBytes int
}

func newMember(node uint64) *member {
	return &member{Last: entry.BatchID{Node: node}}
}

// isNext is the rule by which a batch runs once. One that was sent ahead of an
// outcome must not overtake a batch that got lost, or that one would never run.
func (m *member) isNext(batch *entry.Batch) bool {
	id := batch.ID
	if batch.Ahead > 0 {
		return id.Boot == m.Last.Boot && id.Seq == m.Last.Seq+1
	}
	return id.Boot > m.Last.Boot || id.Boot == m.Last.Boot && id.Seq > m.Last.Seq
}

func (m *member) IsAbsent() bool { return m.absent }

// CanBeServed is the rule that keeps a dead node's waiters from taking anything.
func (m *member) CanBeServed() bool { return m.answer != nil && !m.answer.full() }

// members is ordered by node id.
type members []*member

func (all members) find(node uint64) *member {
	for _, m := range all {
		if m.Last.Node == node {
			return m
		}
	}
	return nil
}

// SetMembers applies the membership change at a log index. Batches from other nodes are ignored.
func (m *Machine) SetMembers(index uint64, nodes []uint64) {
	m.index = index
	m.members = slices.DeleteFunc(m.members, func(old *member) bool {
		removed := !slices.Contains(nodes, old.Last.Node)
		if removed {
			m.dropClients(old.Last.Node)
		}
		return removed
	})
	for _, node := range nodes {
		if m.members.find(node) == nil {
			m.members = append(m.members, newMember(node))
		}
	}
	slices.SortFunc(m.members, func(a, b *member) int { return cmp.Compare(a.Last.Node, b.Last.Node) })
	m.noteSmallest()
	m.serveWaiters()
}

// Member returns what is known of a node: nothing, if it is no member.
func (m *Machine) Member(node uint64) Member {
	if member := m.members.find(node); member != nil {
		return member.Member
	}
	return Member{}
}

// Members returns what is known of each member.
func (m *Machine) Members() []Member {
	all := make([]Member, len(m.members))
	for i, member := range m.members {
		all[i] = member.Member
	}
	return all
}

func (m *Machine) isPresent(node uint64) bool {
	member := m.members.find(node)
	return member != nil && !member.absent
}

// noteSmallest follows each change to the members, their profiles or their disks.
func (m *Machine) noteSmallest() {
	m.quota.SmallestMemory, m.quota.SmallestDisk = math.MaxInt64, math.MaxInt64
	for _, member := range m.members {
		if member.DiskBytes > 0 {
			m.quota.SmallestDisk = min(m.quota.SmallestDisk, member.DiskBytes)
		}
		if member.Profile.MemoryBytes > 0 {
			m.quota.SmallestMemory = min(m.quota.SmallestMemory, member.Profile.MemoryBytes)
		}
	}
}

// noteDisk takes a DiskReport.
func (m *Machine) noteDisk(sender, node uint64, bytes int64) {
	if member := m.members.find(node); member != nil && (sender == node || member.DiskBytes == 0) {
		member.DiskBytes = bytes
		m.noteSmallest()
	}
}
