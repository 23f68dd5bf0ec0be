package connection

import "raftlist/fsm/command"

// watchingRows are the commands by which people watch a node.
func watchingRows() []*command.Row {
	return []*command.Row{
		{Name: "monitor", Arity: 1, Flags: command.Admin, Group: "server", Since: 2,
			Summary: "Streams this node's commands, and the whole cluster's writes, until RESET."},
		{Name: "slowlog", Arity: -2, Group: "server", Since: 2, Summary: "Inspects the commands that this node was slow to answer.", Subcommands: []*command.Row{
			{Name: "slowlog|get", Arity: -2, Flags: command.Admin, Group: "server",
				Syntax: "[count]", Summary: "Returns this node's latest slow commands: 10 by default, and all for -1."},
			{Name: "slowlog|len", Arity: 2, Flags: command.Admin, Group: "server",
				Summary: "Counts the entries of the slow log."},
			{Name: "slowlog|reset", Arity: 2, Flags: command.Admin, Group: "server",
				Summary: "Empties the slow log."},
			command.HelpRow("slowlog", "server"),
		}},
		{Name: "latency", Arity: -2, Group: "server", Since: 2, Summary: "Reports how long this node takes to answer.", Subcommands: []*command.Row{
			{Name: "latency|histogram", Arity: -2, Flags: command.Admin, Group: "server",
				Syntax: "[command [command ...]]", Summary: "Counts the calls of the commands, or of all, by their duration."},
			{Name: "latency|latest", Arity: 2, Flags: command.Admin, Group: "server",
				Summary: "Gives the latest and the longest spike. The only event is `command`."},
			{Name: "latency|history", Arity: 3, Flags: command.Admin, Group: "server",
				Syntax: "event", Summary: "Gives an event's last 160 spikes."},
			{Name: "latency|reset", Arity: -2, Flags: command.Admin, Group: "server",
				Syntax: "[event [event ...]]", Summary: "Forgets the spikes of the events, or of all."},
			command.HelpRow("latency", "server"),
		}},
	}
}
