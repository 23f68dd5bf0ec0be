// Package queue makes a list a reliable queue. It keeps the elements that are out of the
// list for a while, deduplication ids, totals and policies, and has the Q commands.
package queue

import (
	"math"
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
	"raftlist/fsm/undo"
)

// Waiters are the blocked commands, which a queue's figures count.
type Waiters interface {
	Count(keyspace.Key, keyspace.Kind) int
	// Keys yields each key that has waiters.
	Keys(yield func(keyspace.Key) bool)
	// Touch and TouchDatabase have waiters look at their keys again.
	Touch(keyspace.Key, keyspace.Kind)
	TouchDatabase(c *command.Call, db int)
}

// Queues is what every list has beside its elements.
type Queues struct {
	store    *store
	policies *policyTable
	drained  *drained
	flow     *flow
	view     View
}

// New returns no queue state, for the lists in a keyspace.
func New(lists *keyspace.Keyspace, waiters Waiters) *Queues {
	s, policies, d := newStore(), &policyTable{waiters: waiters}, newDrained(lists)
	return &Queues{s, policies, d, newFlow(s, policies, d), View{store: s, policies: policies, drained: d, lists: lists, waiters: waiters}}
}

// ForLists is the part that the commands of lists consult.
func (all *Queues) ForLists() list.Queues { return all.flow }

// Pauses is the part that pops and waiters consult.
func (all *Queues) Pauses() command.Pauses { return all.policies }

// View returns a view at a time, for the cluster that has an id.
func (all *Queues) View(now entry.Time, cluster uint64) View { return all.view.in(now, cluster) }

// BeginEntry comes first in each entry of the versions that steer queues.
func (all *Queues) BeginEntry(now entry.Time, memoryLimit int64) {
	if !all.store.tracksFlow {
		all.store.upgrade = upgrade{true, now.Wall}
	}
	all.drained.age(now.Cluster, memoryLimit)
}

// Bytes is the memory charged for the queues and policies.
func (all *Queues) Bytes() int64 {
	return all.store.states.Bytes() + all.policies.bytes + all.drained.bytes
}

// SetCharges counts every queue anew.
func (all *Queues) SetCharges(charges keyspace.Charges) { all.store.states.SetCharges(charges) }

// BytesOf is the memory charged for what a key has beside its list and its policy.
func (all *Queues) BytesOf(key keyspace.Key) int64 {
	if item := all.store.item(key); item != nil {
		return item.Cost()
	}
	return 0
}

// Begin implements trial.Part.
func (all *Queues) Begin(log *undo.Log) {
	all.policies.log, all.drained.log = log, log
	all.store.begin(log)
}

// End implements trial.Part.
func (all *Queues) End(undone bool) {
	all.policies.log, all.drained.log = nil, nil
	all.store.end(undone)
}

// Drop forgets all that a key has beside its list and its policy.
func (all *Queues) Drop(key keyspace.Key) {
	all.store.drop(key)
	all.drained.forget(key)
}

// KeyRemoved drops the state of a key that was deleted or has expired, at a time on the cluster clock.
func (all *Queues) KeyRemoved(key keyspace.Key, kind keyspace.Kind, now int64) {
	// Removing a value of the wrong type is how users free the elements that it holds up.
	var freed []*hold
	if kind != list.Kind {
		freed = slices.Collect(all.store.find(key).Holds(stuck))
	}
	all.Drop(key)
	if log := all.store.log; log != nil {
		log.Steps += len(freed) * (queueSteps + holdSteps + len(key.Name)/command.ArgumentBytesPerStep)
	}
	for _, h := range freed {
		all.store.edit(key, now, func(q *queueState) { q.Add(h) })
	}
}

// Detach ends what a key's queue knows of its list, which is about to be renamed or replaced.
func (all *Queues) Detach(c *command.Call, key keyspace.Key) { all.flow.forgetElements(c, key) }

// Adopt has the elements of a list that was made whole count as entering it now.
func (*Queues) Adopt(c *command.Call, value keyspace.Value) { list.Adopt(c, value) }

// Admits reports whether a key's max-length allows a value in place of its own, and answers with an error if not.
func (all *Queues) Admits(c *command.Call, key keyspace.Key, value keyspace.Value) bool {
	return value.Kind() != list.Kind || value.Len() == 0 || all.flow.admitsLength(c, key, value.Len())
}

// Swap exchanges the state of every key in two databases, but not their policies.
func (all *Queues) Swap(c *command.Call, swap keyspace.Swap) {
	c.WeighChange(all.store.tied.len() * (command.ListedSteps + command.TreeSteps(all.store.tied.len())))
	all.store.swap(swap)
	all.drained.swap(swap)
}

// Flush drops the state of every key in a database, but not its policies.
func (all *Queues) Flush(c *command.Call, db int) {
	c.Spend(all.store.tied.len())
	c.Weigh(all.store.tied.len() * command.ListedSteps)
	all.store.flush(db)
	all.drained.flush(db)
}

// Holds reports whether a connection has tied leases.
func (all *Queues) Holds(who command.Client) bool {
	_, found := all.store.tied.first(who.Node, who.Conn, who.Conn)
	return found
}

// HoldsNode reports whether any of a node's connections has.
func (all *Queues) HoldsNode(node uint64) bool {
	_, found := all.store.tied.first(node, 0, math.MaxUint64)
	return found
}

// Disconnect ends a connection's tied leases.
func (all *Queues) Disconnect(who command.Client) { all.store.disconnect(who.Node, who.Conn, who.Conn) }

// DisconnectNode ends those of all of a node's connections.
func (all *Queues) DisconnectNode(node uint64) { all.store.disconnect(node, 0, math.MaxUint64) }

// TimersSet rises with each deadline that is set. Only its change within an entry means anything.
func (all *Queues) TimersSet() int { return int(all.store.lastID) + all.store.remembered }

// NextDeadline is the earliest on the cluster clock, or timers.Never.
func (all *Queues) NextDeadline() int64 {
	at, _ := all.store.states.NextExpiry()
	return at
}

// EndsTiedLeases reports whether closed connections still have leases to end, which is due at once.
func (all *Queues) EndsTiedLeases() bool { return all.store.tied.disconnected.Len() > 0 }

// FireTimer does one piece of the work that is due, and reports whether there was any.
func (all *Queues) FireTimer(c *command.Call) bool {
	if at, key := all.store.states.NextExpiry(); at < c.Clock {
		all.flow.endHold(c, key, func(q *queueState) *hold { return q.Fire(c.Clock) })
	} else if all.EndsTiedLeases() {
		all.flow.endDisconnectedLease(c)
	} else {
		return false
	}
	return true
}
