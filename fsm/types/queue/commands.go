package queue

import (
	"raftlist/fsm/command"
	"raftlist/fsm/reply"
)

// Module returns the commands.
func (all *Queues) Module() command.Module {
	return command.Module{Rows: []*command.Row{
		{Name: "q.push", Arity: -3, Flags: command.Write | command.Grows | command.Fast, Keys: command.OneKey, Group: "queue", Run: all.push,
			Syntax:  "key element [DEDUP id] [DELAY milliseconds] [LEFT | RIGHT]",
			Summary: "Adds an element, by default at the right. Returns 1, or 0 if the id was seen on this key within the dedup window."},
		{Name: "q.take", Arity: -3, Flags: command.Write | command.Blocking, Keys: command.Keys{CountAt: 1}, Group: "queue", Run: all.take,
			PutBack: putBackTake, TimeoutReply: func(out *reply.Writer) { out.Array(0) },
			Syntax:  "numkeys key [key ...] [COUNT count] [LEASE milliseconds] [BLOCK milliseconds] [LEFT | RIGHT] [TIED]",
			Summary: "Leases elements from the first list that has any. Returns the key, receipt, element and deliveries of each."},
		{Name: "q.ack", Arity: -3, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "queue", Run: all.acknowledge,
			Syntax: "key receipt [receipt ...]", Summary: "Finishes leases, and returns how many. A stale receipt counts 0."},
		{Name: "q.nack", Arity: -3, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "queue", Run: all.reject,
			Syntax: "key receipt [DELAY milliseconds]", Summary: "Gives a leased element back. Returns 1, or 0 for a stale receipt."},
		{Name: "q.extend", Arity: 4, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "queue", Run: all.extend,
			Syntax: "key receipt milliseconds", Summary: "Makes a lease end so long from now. Returns 1, or 0 for a stale receipt."},
		{Name: "q.info", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "queue", Run: all.info,
			Syntax: "key", Summary: "Counts a queue's elements in each state, its waiters and its running totals."},
		{Name: "q.pending", Arity: -2, Flags: command.ReadOnly, Keys: command.OneKey, Group: "queue", Run: all.pending,
			Syntax: "key [COUNT count]", Summary: "Returns the receipt, element, deliveries and milliseconds left of the oldest leases, by default 100."},
		{Name: "q.policy", Arity: -2, Group: "queue", Summary: "Reads and changes the settings of queues.", Subcommands: []*command.Row{
			{Name: "q.policy|set", Arity: -5, Flags: command.Write | command.Grows, Group: "queue", Run: all.setPolicy,
				Syntax: "pattern field value [field value ...]", Summary: "Sets fields for a key or a glob pattern."},
			{Name: "q.policy|get", Arity: 3, Flags: command.ReadOnly, Keys: command.Keys{First: 2, Last: 2, Step: 1}, Group: "queue", Run: all.getPolicy,
				Syntax: "key", Summary: "Returns the value in force of every field."},
			{Name: "q.policy|del", Arity: 3, Flags: command.Write, Group: "queue", Run: all.deletePolicy,
				Syntax: "pattern", Summary: "Removes what was set for a key or pattern. Returns 1, or 0 if nothing was."},
			{Name: "q.policy|list", Arity: 2, Flags: command.ReadOnly, Group: "queue", Run: all.listPolicies,
				Summary: "Returns the fields that were set, by key or pattern."},
			command.HelpRow("q.policy", "queue"),
		}},
	}}
}
