package fsm

import (
	"github.com/tidwall/btree"

	"raftlist/fsm/codec"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/queue"
	"raftlist/fsm/undo"
)

// queues is every key's queue state. It lives in a keyspace of its own, because it outlasts
// an empty list. There a key's expiry is when its next timer is due, on the cluster clock.
type queues struct {
	keys     *keyspace.Keyspace
	policies [entry.Databases]queue.Policies
	lastID   uint64
	// parted has the owners that are gone, each with the last lease id given out before it went.
	parted *btree.BTreeG[tie]
	// receipt is room to spell one in, which spares each take an allocation.
	receipt [receiptPrefixBytes + 20]byte

	// remembered counts deduplication ids. Only its change within an entry means anything.
	remembered int

	// resolved spares a run of commands on one key from matching it again.
	resolved *resolution

	// policyBytes is the sum of the policies' own.
	policyBytes int64
	log         *undo.Log

	// The rest is derived from keys.
	idle [entry.Databases]idleQueues
	tied *btree.BTreeG[tie]
}

const stepsWorthRemembering = 256

type resolution struct {
	key    keyspace.Key
	policy queue.Policy
	steps  int
}

type unobserved struct{}

func (unobserved) Changed(keyspace.Key, keyspace.Kind) {}
func (unobserved) Removed(keyspace.Key, keyspace.Kind) {}

func newQueues() *queues {
	all := &queues{keys: keyspace.New(unobserved{}), tied: newTies(), parted: newTies()}
	for db := range all.idle {
		all.flush(db)
	}
	return all
}

func (all *queues) newID() uint64 {
	all.lastID++
	return all.lastID
}

// resolve gives the same steps whether or not it remembers the answer, since that differs between nodes.
func (all *queues) resolve(key keyspace.Key) (policy queue.Policy, steps int) {
	if last := all.resolved; last != nil && last.key == key {
		return last.policy, last.steps
	}
	if policy, steps = all.policies[key.DB].Resolve(key.Name); steps > stepsWorthRemembering {
		all.resolved = &resolution{key.Clone(), policy, steps}
	}
	return policy, steps
}

func (all *queues) item(key keyspace.Key) *keyspace.Item {
	if count, _ := all.keys.Len(key.DB); count == 0 {
		return nil
	}
	return all.keys.Stored(key)
}

// find returns a key's queue for reading, or nil.
func (all *queues) find(key keyspace.Key) *queue.Queue {
	if item := all.item(key); item != nil {
		return item.Value.(*queue.Queue)
	}
	return nil
}

// edit is the one way to change a queue, which it creates if need be. change must not touch another.
func (all *queues) edit(key keyspace.Key, now int64, change func(*queue.Queue)) {
	item := all.item(key)
	if item == nil {
		item = all.keys.Put(key.Clone(), queue.New())
	} else {
		item = all.keys.Edit(item)
	}
	q, idle := item.Value.(*queue.Queue), &all.idle[key.DB]
	if q.Idle() {
		idle.remove(all.log, q.IdleSince, item.Name)
	}
	change(q)
	// A timer that has become too early is left to fire for nothing, which spares most edits a reset.
	if due := q.NextDue(); q.Idle() {
		q.IdleSince = now
		idle.add(all.log, now, item.Name)
		all.keys.SetExpiry(item, 0)
	} else if at := item.ExpiresAt(); at == 0 || due < at || at < now {
		all.keys.SetExpiry(item, due)
	}
	all.keys.Settle()
	if idle.Len() > maxIdleQueues {
		_, oldest := idle.Next()
		all.drop(keyspace.Key{DB: key.DB, Name: oldest})
	}
}

// hold and release are Queue.Add and Queue.Remove, keeping track of ties.
func (all *queues) hold(key keyspace.Key, q *queue.Queue, h *queue.Hold) {
	if q.Add(h); h.Owner != (queue.Owner{}) {
		t := tie{h.Owner, h.ID, all.item(key).Key} // One copy of the name serves all ties.
		if all.tied.Set(t); all.log != nil {
			all.log.AddFunc(func() { all.tied.Delete(t) }, 0)
		}
	}
}

func (all *queues) release(q *queue.Queue, h *queue.Hold) {
	q.Remove(h)
	all.untie(h)
}

func (all *queues) untie(h *queue.Hold) {
	if h.Owner != (queue.Owner{}) {
		all.deleteTie(tie{owner: h.Owner, id: h.ID})
	}
}

func (all *queues) deleteTie(sought tie) {
	if t, found := all.tied.Delete(sought); found && all.log != nil {
		all.log.AddFunc(func() { all.tied.Set(t) }, 0)
	}
}

// drop forgets all that a key has beside its list and its policy.
func (all *queues) drop(key keyspace.Key) {
	q := all.find(key)
	if q == nil {
		return
	}
	if all.tied.Len() > 0 {
		for h := range q.Holds(queue.Leased) {
			all.untie(h)
		}
	}
	all.idle[key.DB].remove(all.log, q.IdleSince, all.item(key).Name)
	all.keys.Delete(key)
}

func (all *queues) flush(db int) {
	all.keys.Flush(db)
	all.idle[db].empty(all.log)
	for _, t := range all.tied.Items() {
		if t.key.DB == db {
			all.deleteTie(t)
		}
	}
}

func (all *queues) setPolicies(db int, policies queue.Policies) {
	was := all.policies[db]
	if all.log != nil {
		// The policies themselves are shared, but for one.
		all.log.AddFunc(func() { all.setPolicies(db, was) }, 16*len(was.All)+3*queue.MaxKeyBytes)
	}
	all.policies[db], all.policyBytes, all.resolved = policies, all.policyBytes+policies.Bytes-was.Bytes, nil
}

func (all *queues) bytes() int64 { return all.keys.Bytes() + all.policyBytes }

// frozenQueues is the queues at one moment.
type frozenQueues struct {
	keys     keyspace.Frozen
	policies [entry.Databases]queue.Policies
	lastID   uint64
	parted   []tie
}

func (all *queues) freeze() frozenQueues {
	return frozenQueues{all.keys.Freeze(), all.policies, all.lastID, all.parted.Items()}
}

func (f *frozenQueues) encode(w *codec.Writer) {
	w.Uint(f.lastID)
	w.Count(len(f.parted))
	for _, t := range f.parted {
		w.Uint(t.owner.Node)
		w.Uint(t.owner.Conn)
		w.Uint(t.id)
	}
	for db := range f.policies {
		f.policies[db].Encode(w)
	}
	f.keys.Encode(w)
}

func (all *queues) decode(r *codec.Reader) {
	all.lastID = r.Uint()
	for range r.Each {
		all.parted.Set(tie{owner: queue.Owner{Node: r.Uint(), Conn: r.Uint()}, id: r.Uint()})
	}
	for db := range all.policies {
		all.setPolicies(db, queue.DecodePolicies(r))
	}
	all.keys.Decode(r, func(_ keyspace.Kind, r *codec.Reader) keyspace.Value { return queue.Decode(r) })
	for item := range all.keys.All {
		q := item.Value.(*queue.Queue)
		if q.Idle() {
			all.idle[item.DB].Add(q.IdleSince, item.Name)
		}
		for h := range q.Holds(queue.Leased) {
			if h.Owner != (queue.Owner{}) {
				all.tied.Set(tie{h.Owner, h.ID, item.Key})
			}
		}
	}
}
