package queue

import (
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// steeringSince is the first version whose rules steer queues.
const steeringSince entry.Version = 2

const (
	pageSyntax    = "key [OFFSET offset] [COUNT count]"
	handlesSyntax = "key handle [handle ...]"
)

// handlers run the commands on a queue's elements.
type handlers struct {
	store    *store
	policies *policyTable
	flow     *flow
	view     View
	// spelling is room to spell a receipt in, which spares each take an allocation.
	spelling [receiptPrefixBytes + 20]byte
}

// Module returns the commands.
func (all *Queues) Module() command.Module {
	h := &handlers{store: all.store, policies: all.policies, flow: all.flow, view: all.view}
	return command.Module{Rows: []*command.Row{
		{Name: "q.push", Arity: -3, Flags: command.Write | command.Grows | command.Lengthens | command.Fast, Keys: command.OneKey, Group: "queue", Run: h.push,
			Syntax:  "key element [DEDUP id] [DELAY milliseconds | AT unix-milliseconds] [LEFT | RIGHT]",
			Summary: "Adds an element, by default at the right. Returns 1, or 0 if the id was seen on this key within the dedup window."},
		{Name: "q.take", Arity: -3, Flags: command.Write | command.Blocking, Keys: command.Keys{CountAt: 1}, Group: "queue", Run: h.take,
			PutBack: putBackTake, TimeoutReply: func(out *reply.Writer) { out.Array(0) },
			Syntax:  "numkeys key [key ...] [COUNT count] [LEASE milliseconds] [BLOCK milliseconds] [LEFT | RIGHT] [TIED]",
			Summary: "Leases elements from the first list that has any. Returns the key, receipt, element and deliveries of each."},
		{Name: "q.ack", Arity: -3, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "queue", Run: h.acknowledge,
			Syntax: "key receipt [receipt ...]", Summary: "Finishes leases, and returns how many. A stale receipt counts 0."},
		{Name: "q.nack", Arity: -3, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "queue", Run: h.reject,
			Syntax: "key receipt [DELAY milliseconds | DEAD]", Summary: "Gives a leased element back, or makes it a dead letter. Returns 1, or 0 for a stale receipt."},
		{Name: "q.extend", Arity: 4, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "queue", Run: h.extend,
			Syntax: "key receipt milliseconds", Summary: "Sets a lease to end that many milliseconds from now. Returns 1, or 0 for a stale receipt."},
		{Name: "q.info", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "queue", Run: h.info,
			Syntax: "key", Summary: "Counts a queue's elements in each state, its waiters and its running totals, and gives the age of the oldest."},
		{Name: "q.pending", Arity: -2, Flags: command.ReadOnly, Keys: command.OneKey, Group: "queue", Run: h.pending,
			Syntax: "key [COUNT count]", Summary: "Returns the receipt, element, deliveries and milliseconds left of the oldest leases, by default 100."},
		{Name: "q.scan", Arity: -2, Flags: command.ReadOnly, Since: steeringSince, Group: "queue", Run: h.scan,
			Syntax: "cursor [MATCH pattern] [COUNT count]", Summary: "Like SCAN, over lists and over queues whose elements are all leased, delayed or held."},
		{Name: "q.delayed", Arity: -2, Flags: command.ReadOnly, Keys: command.OneKey, Since: steeringSince, Group: "queue", Run: h.listDelayed,
			Syntax: pageSyntax, Summary: "Returns the handle, element and milliseconds left of delayed elements, soonest first, by default 100."},
		{Name: "q.cancel", Arity: -3, Flags: command.Write | command.Fast, Keys: command.OneKey, Since: steeringSince, Group: "queue", Run: h.cancel,
			Syntax: handlesSyntax, Summary: "Drops delayed elements, and returns how many."},
		{Name: "q.promote", Arity: -3, Flags: command.Write | command.Fast, Keys: command.OneKey, Since: steeringSince, Group: "queue", Run: h.promote,
			Syntax: handlesSyntax, Summary: "Makes delayed elements ready now, and returns how many."},
		{Name: "q.dead", Arity: -2, Flags: command.ReadOnly, Keys: command.OneKey, Since: steeringSince, Group: "queue", Run: h.listDead,
			Syntax: pageSyntax, Summary: "Returns the handle, element and queue of the letters in a queue's dead-letter list, oldest first, by default 100."},
		{Name: "q.retry", Arity: -3, Flags: command.Write, Keys: command.OneKey, Since: steeringSince, Group: "queue", Run: h.retry,
			Syntax: handlesSyntax, Summary: "Sends dead letters back to their queues, and returns how many."},
		{Name: "q.discard", Arity: -3, Flags: command.Write, Keys: command.OneKey, Since: steeringSince, Group: "queue", Run: h.discard,
			Syntax: handlesSyntax, Summary: "Drops dead letters, and returns how many."},
		{Name: "q.retryall", Arity: 3, Flags: command.Write, Keys: command.OneKey, Since: steeringSince, Group: "queue", Run: h.retryAll,
			Syntax: "key cursor", Summary: "Sends up to 1,000 of a queue's dead letters back. Returns the next cursor, which is 0 at the end, and how many."},
		{Name: "q.discardall", Arity: 3, Flags: command.Write, Keys: command.OneKey, Since: steeringSince, Group: "queue", Run: h.discardAll,
			Syntax: "key cursor", Summary: "Drops up to 1,000 of a queue's dead letters. Returns the next cursor, which is 0 at the end, and how many."},
		{Name: "q.pause", Arity: 2, Flags: command.Write, Keys: command.OneKey, Since: steeringSince, Group: "queue", Run: all.policies.pause,
			Syntax: "key", Summary: "Has pops, moves and takes find a list empty. Returns 1, or 0 if it was paused already."},
		{Name: "q.resume", Arity: 2, Flags: command.Write, Keys: command.OneKey, Since: steeringSince, Group: "queue", Run: all.policies.resume,
			Syntax: "key", Summary: "Ends a list's pause. Returns 1, or 0 if it was not paused."},
		{Name: "q.purge", Arity: 2, Flags: command.Write, Keys: command.OneKey, Since: steeringSince, Group: "queue", Run: h.purge,
			Syntax: "key", Summary: "Drops a queue's ready and delayed elements, and returns how many."},
		{Name: "q.policy", Arity: -2, Group: "queue", Summary: "Reads and changes the settings of queues.", Subcommands: []*command.Row{
			{Name: "q.policy|set", Arity: -5, Flags: command.Write | command.Grows, Group: "queue", Run: all.policies.setPolicy,
				Syntax: "pattern field value [field value ...]", Summary: "Sets fields for a key or a glob pattern."},
			{Name: "q.policy|get", Arity: 3, Flags: command.ReadOnly, Keys: command.Keys{First: 2, Last: 2, Step: 1}, Group: "queue", Run: all.policies.getPolicy,
				Syntax: "key", Summary: "Returns the value in force of every field."},
			{Name: "q.policy|del", Arity: 3, Flags: command.Write, Group: "queue", Run: all.policies.deletePolicy,
				Syntax: "pattern", Summary: "Removes what was set for a key or pattern. Returns 1, or 0 if nothing was."},
			{Name: "q.policy|list", Arity: 2, Flags: command.ReadOnly, Group: "queue", Run: all.policies.listPolicies,
				Summary: "Returns the fields that were set, by key or pattern."},
			command.HelpRow("q.policy", "queue"),
		}},
	}}
}
