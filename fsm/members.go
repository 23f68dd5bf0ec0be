package fsm

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"raftlist/fsm/entry"
)

// Member is what the machine knows of a node.
type Member struct {
	// Last is the node's last batch that was applied. Its Boot is 0 before the first.
	Last    entry.BatchID
	Profile entry.Profile
}

type member struct {
	Member
	// absent members' waiters keep their places but hold up nobody.
	absent      bool
	absentSince int64
	waiters     map[uint64]*waiter
	pops        lastPops
	// answer is set while an entry with a new batch from this member is applied.
	answer *answer
}

func newMember(node uint64) *member {
	return &member{Member: Member{Last: entry.BatchID{Node: node}}, waiters: map[uint64]*waiter{}}
}

func (m *member) isNew(id entry.BatchID) bool {
	return id.Boot > m.Last.Boot || id.Boot == m.Last.Boot && id.Seq > m.Last.Seq
}

// canBeServed is the rule that keeps a dead node's waiters from taking anything.
func (m *member) canBeServed() bool { return m.answer != nil && !m.answer.full() }

func (m *member) waitersInOrder() []*waiter {
	return slices.SortedFunc(maps.Values(m.waiters), byTicket)
}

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
			m.dropClients(old)
		}
		return removed
	})
	for _, node := range nodes {
		if m.members.find(node) == nil {
			m.members = append(m.members, newMember(node))
		}
	}
	slices.SortFunc(m.members, func(a, b *member) int { return cmp.Compare(a.Last.Node, b.Last.Node) })
	m.serveWaiters()
}

// Member returns what is known of a node: nothing, if it is no member.
func (m *Machine) Member(node uint64) Member {
	if member := m.members.find(node); member != nil {
		return member.Member
	}
	return Member{}
}

func (m *Machine) hasClients(member *member) bool {
	return len(member.waiters) > 0 || m.subscriptions.byNode[member.Last.Node] > 0 || m.hasTiedLeases(member.Last.Node, 0, math.MaxUint64)
}

// Relied returns the nodes that have waiters, subscribers or tied leases and are not marked absent.
// If one of them falls silent, an entry has to say so or it holds up its lines.
func (m *Machine) Relied() (nodes []uint64) {
	for _, member := range m.members {
		if !member.absent && m.hasClients(member) {
			nodes = append(nodes, member.Last.Node)
		}
	}
	return nodes
}

// Overlooked reports whether a node has waiters, subscribers or tied leases and is marked absent. A batch brings it back.
func (m *Machine) Overlooked(node uint64) bool {
	member := m.members.find(node)
	return member != nil && member.absent && m.hasClients(member)
}

// Waiting reports whether a node's connection is in line.
func (m *Machine) Waiting(node, conn uint64) bool {
	member := m.members.find(node)
	return member != nil && member.waiters[conn] != nil
}
