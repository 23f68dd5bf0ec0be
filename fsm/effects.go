package fsm

import (
	"raftlist/fsm/entry"
	"raftlist/fsm/pubsub"
)

// Events returns those of the last entry that concern a node, in order. It may include messages for other nodes only.
func (m *Machine) Events(node uint64) []pubsub.Event { return m.subscriptions.Events(node) }

// AudienceBeyond reports whether another node has subscribers who wait for it to apply the last entry.
func (m *Machine) AudienceBeyond(node uint64) bool { return m.subscriptions.AudienceBeyond(node) }

// Awaited returns the last batch of each node that should send another, because its waiters would be served.
func (m *Machine) Awaited() (last []entry.BatchID) {
	for _, node := range m.lines.Awaited(m.now.Wall) {
		last = append(last, m.members.find(node).Last)
	}
	return last
}

// Relied returns the nodes that have waiters, subscribers or tied leases and are not marked absent.
// If one of them falls silent, an entry has to say so or it holds up its lines.
func (m *Machine) Relied() (nodes []uint64) {
	for _, member := range m.members {
		if !member.absent && m.hasClients(member.Last.Node) {
			nodes = append(nodes, member.Last.Node)
		}
	}
	return nodes
}

// Overlooked reports whether a node has waiters, subscribers or tied leases and is marked absent. A batch brings it back.
func (m *Machine) Overlooked(node uint64) bool {
	member := m.members.find(node)
	return member != nil && member.absent && m.hasClients(member.Last.Node)
}
