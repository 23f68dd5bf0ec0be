package connection

import "raftlist/fsm/command"

// watchingRows are the commands by which people watch a node.
func watchingRows() []*command.Row {
	return []*command.Row{
		{Name: "monitor", Arity: 1, Flags: command.Admin, Group: "server", Since: 2,
			Summary: "Streams this node's commands, and the whole cluster's writes, until RESET."},
	}
}
