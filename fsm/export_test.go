package fsm

import (
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// Weigh runs an op that does not wait, outside any entry, and returns its steps. Otherwise they show only where a turn ends.
func Weigh(m *Machine, op entry.Op, out *reply.Writer) (steps int) {
	_, steps = m.runOp(command.Client{Node: 1, Conn: 9}, op, out)
	m.serveWaiters()
	return steps
}
