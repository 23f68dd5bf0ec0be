package fsm

import (
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
)

// cancel ends a connection's wait and, if it has closed, all else that it holds.
func (m *Machine) cancel(batch entry.BatchID, cancel entry.Cancel) {
	who := command.Client{Node: batch.Node, Conn: cancel.Conn}
	if cancel.IfWanted {
		if w := m.lines.Waiter(who); w != nil {
			w.CancelledIn = batch
		}
		return
	}
	if m.lines.Drop(who); cancel.Closed {
		m.watches.Drop(who)
		m.subscriptions.Drop(who)
		m.queues.Disconnect(who)
	}
}

// dropClients ends all that a node's connections hold.
func (m *Machine) dropClients(node uint64) {
	m.lines.DropNode(node)
	m.watches.DropNode(node)
	m.subscriptions.DropNode(node)
	m.queues.DisconnectNode(node)
}

// holdsFor reports whether the machine has to hear of it when a connection closes.
func (m *Machine) holdsFor(who command.Client) bool {
	return m.watches.Holds(who) || m.subscriptions.Holds(who) || m.queues.Holds(who)
}

// hasClients reports whether others would notice that a node has fallen silent.
func (m *Machine) hasClients(node uint64) bool {
	return m.lines.HoldsNode(node) || m.subscriptions.HoldsNode(node) || m.queues.HoldsNode(node)
}

// Waiter returns the op with which a node's connection is in line, or nil.
func (m *Machine) Waiter(node, conn uint64) entry.Ops {
	w := m.lines.Waiter(command.Client{Node: node, Conn: conn})
	if w == nil {
		return nil
	}
	return entry.Ops(nil).Append(entry.Op{RESP3: w.RESP3, Commands: []entry.Command{w.Command}})
}
