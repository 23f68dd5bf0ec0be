package fsm

import (
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
)

// Tracer hears of commands just before they run. It must not keep their arguments.
type Tracer interface {
	// TraceClient takes a command from a connection of the node with a name.
	TraceClient(node string, conn uint64, sent entry.Command)
	TraceScript(sent entry.Command)
}

// tracing is no part of the state.
type tracing struct {
	tracer Tracer
	self   uint64
}

// Trace tells a tracer of the commands of scripts, and of the clients of all nodes but self, until it is called with nil.
func (m *Machine) Trace(self uint64, tracer Tracer) { m.tracing = tracing{tracer, self} }

func (m *Machine) traceOp(from *member, conn uint64, op entry.Op) {
	if from.Last.Node == m.tracing.self || len(op.Commands) == 0 {
		return
	}
	trace := func(sent entry.Command) { m.tracing.tracer.TraceClient(from.Profile.Name, conn, sent) }
	if op.Transaction {
		trace(entry.Command{DB: op.Commands[0].DB, Args: [][]byte{[]byte("MULTI")}})
		defer trace(entry.Command{DB: op.Commands[len(op.Commands)-1].DB, Args: [][]byte{[]byte("EXEC")}})
	}
	for _, sent := range op.Commands {
		if row := m.resolve(sent.Args); row != nil && !row.Is(command.Internal|command.Admin) {
			trace(sent)
		}
	}
}
