// Package queue makes a list a reliable queue. It keeps the elements that are out of the
// list for a while, deduplication ids, totals and policies, and has the Q commands.
package queue

import (
	"slices"

	"github.com/tidwall/btree"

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
}

// Queues is every key's queue state. It lives in a keyspace of its own, because it outlasts
// an empty list. There a key's expiry is when its next timer is due, on the cluster clock.
type Queues struct {
	states   *keyspace.Keyspace
	policies [entry.Databases]policyList
	lastID   uint64
	// parted has the owners that have disconnected, each with the last lease id given out before it went.
	parted *btree.BTreeG[tiedLease]
	// spelling is room to spell a receipt in, which spares each take an allocation.
	spelling [receiptPrefixBytes + 20]byte

	// remembered counts deduplication ids. Only its change within an entry means anything.
	remembered int

	// resolved spares a run of commands on one key from matching it again.
	resolved *resolution

	// policyBytes is the sum of the policies' own.
	policyBytes int64
	log         *undo.Log

	// The rest is derived from states.
	idle [entry.Databases]idleQueues
	tied *btree.BTreeG[tiedLease]

	// lists is the keyspace that users see.
	lists   *keyspace.Keyspace
	waiters Waiters
	// untagged are the reclaim deadlines of the elements that the removal under way takes.
	untagged []uint64
	// untag is Untag, bound once so that a removal allocates nothing.
	untag func(tag uint64)
	// These are the counters as they were when the trial under way began.
	lastIDBefore     uint64
	rememberedBefore int
}

// New returns no queue state, for the lists in a keyspace.
func New(lists *keyspace.Keyspace, waiters Waiters) *Queues {
	all := &Queues{states: keyspace.New(unobserved{}), tied: newTies(), parted: newTies(), lists: lists, waiters: waiters}
	all.untag = all.Untag
	for db := range all.idle {
		all.idle[db].empty(nil)
	}
	return all
}

// Begin implements trial.Part.
func (all *Queues) Begin(log *undo.Log) {
	all.log, all.lastIDBefore, all.rememberedBefore = log, all.lastID, all.remembered
	all.states.Begin(log)
}

// End implements trial.Part.
func (all *Queues) End(undone bool) {
	if all.log = nil; undone {
		all.lastID, all.remembered = all.lastIDBefore, all.rememberedBefore
	}
	all.states.End(undone)
}

const stepsWorthRemembering = 256

type resolution struct {
	key    keyspace.Key
	policy queuePolicy
	steps  int
}

type unobserved struct{}

func (unobserved) Changed(keyspace.Key, keyspace.Kind) {}

func (unobserved) Removed(keyspace.Key, keyspace.Kind) {}

func (all *Queues) newID() uint64 {
	all.lastID++
	return all.lastID
}

// resolve gives the same steps whether or not it remembers the answer, since that differs between nodes.
func (all *Queues) resolve(key keyspace.Key) (policy queuePolicy, steps int) {
	if last := all.resolved; last != nil && last.key == key {
		return last.policy, last.steps
	}
	if policy, steps = all.policies[key.DB].Resolve(key.Name); steps > stepsWorthRemembering {
		all.resolved = &resolution{key.Clone(), policy, steps}
	}
	return policy, steps
}

func (all *Queues) item(key keyspace.Key) *keyspace.Item {
	if count, _ := all.states.Len(key.DB); count == 0 {
		return nil
	}
	return all.states.Stored(key)
}

// find returns a key's queue for reading, or nil.
func (all *Queues) find(key keyspace.Key) *queueState {
	if item := all.item(key); item != nil {
		return item.Value.(*queueState)
	}
	return nil
}

// edit is the one way to change a queue, which it creates if need be. change must not touch another.
func (all *Queues) edit(key keyspace.Key, now int64, change func(*queueState)) {
	item := all.item(key)
	if item == nil {
		item = all.states.Put(key.Clone(), newState())
	} else {
		item = all.states.Edit(item)
	}
	q, idle := item.Value.(*queueState), &all.idle[key.DB]
	if q.Idle() {
		idle.remove(all.log, q.IdleSince, item.Name)
	}
	change(q)
	// A timer that has become too early is left to fire for nothing, which spares most edits a reset.
	if due := q.NextDue(); q.Idle() {
		q.IdleSince = now
		idle.add(all.log, now, item.Name)
		all.states.SetExpiry(item, 0)
	} else if at := item.ExpiresAt(); at == 0 || due < at || at < now {
		all.states.SetExpiry(item, due)
	}
	all.states.Settle()
	if idle.Len() > maxIdleQueues {
		_, oldest := idle.Next()
		all.Drop(keyspace.Key{DB: key.DB, Name: oldest})
	}
}

// hold and release are Queue.Add and Queue.Remove, keeping track of tied leases.
func (all *Queues) hold(key keyspace.Key, q *queueState, h *hold) {
	if q.Add(h); h.Owner != (command.Client{}) {
		t := tiedLease{h.Owner, h.ID, all.item(key).Key} // One copy of the name serves all of them.
		if all.tied.Set(t); all.log != nil {
			all.log.AddFunc(func() { all.tied.Delete(t) }, 0)
		}
	}
}

func (all *Queues) release(q *queueState, h *hold) {
	q.Remove(h)
	all.untie(h)
}

func (all *Queues) untie(h *hold) {
	if h.Owner != (command.Client{}) {
		all.deleteTie(tiedLease{owner: h.Owner, id: h.ID})
	}
}

func (all *Queues) deleteTie(sought tiedLease) {
	if t, found := all.tied.Delete(sought); found && all.log != nil {
		all.log.AddFunc(func() { all.tied.Set(t) }, 0)
	}
}

// Drop forgets all that a key has beside its list and its policy.
func (all *Queues) Drop(key keyspace.Key) {
	q := all.find(key)
	if q == nil {
		return
	}
	if all.tied.Len() > 0 {
		for h := range q.Holds(leased) {
			all.untie(h)
		}
	}
	all.idle[key.DB].remove(all.log, q.IdleSince, all.item(key).Name)
	all.states.Delete(key)
}

// KeyRemoved drops the state of a key that was deleted or has expired, at a time on the cluster clock.
func (all *Queues) KeyRemoved(key keyspace.Key, kind keyspace.Kind, now int64) {
	// Removing a value of the wrong type is how users free the elements that it holds up.
	var freed []*hold
	if kind != list.Kind {
		freed = slices.Collect(all.find(key).Holds(stuck))
	}
	all.Drop(key)
	if all.log != nil {
		all.log.Steps += len(freed) * (queueSteps + holdSteps + len(key.Name)/command.ArgumentBytesPerStep)
	}
	for _, h := range freed {
		all.edit(key, now, func(q *queueState) { q.Add(h) })
	}
}

// Flush drops the state of every key in a database, but not its policies.
func (all *Queues) Flush(c *command.Call, db int) {
	c.Spend(all.tied.Len())
	c.Weigh(all.tied.Len() * command.ListedSteps)
	all.states.Flush(db)
	all.idle[db].empty(all.log)
	for _, t := range all.tied.Items() {
		if t.key.DB == db {
			all.deleteTie(t)
		}
	}
}

func (all *Queues) setPolicies(db int, policies policyList) {
	was := all.policies[db]
	if all.log != nil {
		// The policies themselves are shared, but for one.
		all.log.AddFunc(func() { all.setPolicies(db, was) }, 16*len(was.All)+3*maxKeyBytes)
	}
	all.policies[db], all.policyBytes, all.resolved = policies, all.policyBytes+policies.Bytes-was.Bytes, nil
}

// Bytes is the memory charged for the queues and policies.
func (all *Queues) Bytes() int64 { return all.states.Bytes() + all.policyBytes }
