package fsm

import "raftlist/fsm/reply"

var queueCommands = []*Command{
	{Name: "q.push", Arity: -3, Flags: Write | Grows | Fast, Keys: oneKey, Group: "queue", run: queuePush,
		Syntax:  "key element [DEDUP id] [DELAY milliseconds] [LEFT | RIGHT]",
		Summary: "Adds an element, by default at the right. Returns 1, or 0 if the id was seen on this key within the dedup window."},
	{Name: "q.take", Arity: -3, Flags: Write | Blocking, Keys: Keys{CountAt: 1}, Group: "queue", run: queueTake,
		undo: undoTake, timedOut: func(out *reply.Writer) { out.Array(0) },
		Syntax:  "numkeys key [key ...] [COUNT count] [LEASE milliseconds] [BLOCK milliseconds] [LEFT | RIGHT] [TIED]",
		Summary: "Leases elements from the first list that has any. Returns the key, receipt, element and deliveries of each."},
	{Name: "q.ack", Arity: -3, Flags: Write | Fast, Keys: oneKey, Group: "queue", run: queueAcknowledge,
		Syntax: "key receipt [receipt ...]", Summary: "Finishes leases, and returns how many. A stale receipt counts 0."},
	{Name: "q.nack", Arity: -3, Flags: Write | Fast, Keys: oneKey, Group: "queue", run: queueReject,
		Syntax: "key receipt [DELAY milliseconds]", Summary: "Gives a leased element back. Returns 1, or 0 for a stale receipt."},
	{Name: "q.extend", Arity: 4, Flags: Write | Fast, Keys: oneKey, Group: "queue", run: queueExtend,
		Syntax: "key receipt milliseconds", Summary: "Makes a lease end so long from now. Returns 1, or 0 for a stale receipt."},
	{Name: "q.info", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Group: "queue", run: queueInfo,
		Syntax: "key", Summary: "Counts a queue's elements in each state, its waiters and its running totals."},
	{Name: "q.pending", Arity: -2, Flags: ReadOnly, Keys: oneKey, Group: "queue", run: queuePending,
		Syntax: "key [COUNT count]", Summary: "Returns the receipt, element, deliveries and milliseconds left of the oldest leases, by default 100."},
	{Name: "q.policy", Arity: -2, Group: "queue", Summary: "Reads and changes the settings of queues.", Subcommands: []*Command{
		{Name: "q.policy|set", Arity: -5, Flags: Write | Grows, Group: "queue", run: setPolicy,
			Syntax: "pattern field value [field value ...]", Summary: "Sets fields for a key or a glob pattern."},
		{Name: "q.policy|get", Arity: 3, Flags: ReadOnly, Keys: Keys{First: 2, Last: 2, Step: 1}, Group: "queue", run: getPolicy,
			Syntax: "key", Summary: "Returns the value in force of every field."},
		{Name: "q.policy|del", Arity: 3, Flags: Write, Group: "queue", run: deletePolicy,
			Syntax: "pattern", Summary: "Removes what was set for a key or pattern. Returns 1, or 0 if nothing was."},
		{Name: "q.policy|list", Arity: 2, Flags: ReadOnly, Group: "queue", run: listPolicies,
			Summary: "Returns the fields that were set, by key or pattern."},
		helpRow("q.policy", "queue"),
	}},
}
