package queue

import (
	"iter"

	"github.com/tidwall/btree"

	"raftlist/fsm/codec"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/timers"
	"raftlist/fsm/undo"
)

// stateKind is the number by which snapshots know a queue's state. No key has it as its type.
const stateKind keyspace.Kind = 3

// Totals count what has happened to a queue's elements.
type Totals struct{ Taken, Acknowledged, Returned, DeadLettered, Duplicates int64 }

func (t *Totals) fields() []*int64 {
	return []*int64{&t.Taken, &t.Acknowledged, &t.Returned, &t.DeadLettered, &t.Duplicates}
}

// queueState is one key's state beside its list. The zero value is not usable.
type queueState struct {
	Totals Totals
	// IdleSince is when, on the cluster clock, the queue was left with nothing but totals.
	IdleSince int64

	holds [states]*btree.Map[uint64, *hold]
	// Delayed elements have timers apart from the other holds, so that they can be listed in that order.
	holdTimers, delayTimers timers.Set[holdName]
	seen                    *btree.Map[string, int64]
	seenTimers              timers.Set[string]
	origins                 origins
	// bytes has those of the delayed elements, but not of the origins.
	bytes, delayedBytes int64
	log                 *undo.Log
}

// holdName stands for a hold in its timer, where a pointer would give the collector more to do.
type holdName struct {
	id    uint64
	state holdState
}

// queueCost is charged for each queue.
const queueCost = 640

func newHoldTimers() timers.Set[holdName] {
	return timers.New(func(a, b holdName) bool { return a.id < b.id })
}

// newState returns an empty queue.
func newState() *queueState {
	q := &queueState{
		holdTimers:  newHoldTimers(),
		delayTimers: newHoldTimers(),
		seen:        new(btree.Map[string, int64]),
		seenTimers:  timers.New(func(a, b string) bool { return a < b }),
		bytes:       queueCost,
	}
	for state := range q.holds {
		q.holds[state] = new(btree.Map[uint64, *hold])
	}
	return q
}

// Kind implements keyspace.Value.
func (q *queueState) Kind() keyspace.Kind { return stateKind }

// TypeName implements keyspace.Value.
func (q *queueState) TypeName() string { return "queue" }

// Len implements keyspace.Value. It is never 0, since totals outlast holds.
func (q *queueState) Len() int { return 1 }

// Bytes implements keyspace.Value.
func (q *queueState) Bytes() int64 { return q.bytes + q.origins.bytes }

// Overhead implements keyspace.Padded. The nodes of trees do not shrink, and a tied lease is in one tree more.
func (q *queueState) Overhead() int64 {
	const treeBytes, leaseBytes = 2048, 48
	trees := min(q.seen.Len(), 1)
	for _, holds := range q.holds {
		trees += min(holds.Len(), 1)
	}
	return int64(trees*treeBytes + q.Count(leased)*leaseBytes)
}

// Clone implements keyspace.Value, in constant time.
func (q *queueState) Clone() keyspace.Value {
	clone := *q
	clone.holdTimers, clone.seen, clone.seenTimers = q.holdTimers.Clone(), q.seen.Copy(), q.seenTimers.Clone()
	clone.delayTimers, clone.origins = q.delayTimers.Clone(), q.origins.clone()
	for state, holds := range q.holds {
		clone.holds[state] = holds.Copy()
	}
	return &clone
}

// Record implements keyspace.Value.
func (q *queueState) Record(log *undo.Log) {
	if q.log = log; log != nil {
		totals, idleSince := q.Totals, q.IdleSince
		log.AddFunc(func() { q.Totals, q.IdleSince = totals, idleSince }, 0)
	}
}

// Add stores a hold whose id is new to the queue.
func (q *queueState) Add(h *hold) {
	q.holds[h.State].Load(h.ID, h) // Ids rise, so this seldom has to search.
	if h.State == delayed {
		q.delayTimers.Add(h.Due, holdName{h.ID, h.State})
		q.delayedBytes += h.cost()
	} else {
		q.holdTimers.Add(h.Due, holdName{h.ID, h.State})
	}
	if q.bytes += h.cost(); q.log != nil {
		q.log.AddFunc(func() { q.Remove(h) }, 0)
	}
}

// Remove deletes a stored hold.
func (q *queueState) Remove(h *hold) {
	q.holds[h.State].Delete(h.ID)
	if h.State == delayed {
		q.delayTimers.Remove(h.Due, holdName{h.ID, h.State})
		q.delayedBytes -= h.cost()
	} else {
		q.holdTimers.Remove(h.Due, holdName{h.ID, h.State})
	}
	if q.bytes -= h.cost(); q.log != nil {
		q.log.AddFunc(func() { q.Add(h) }, int(h.cost()))
	}
}

// DropDelayed removes all delayed elements, in constant time.
func (q *queueState) DropDelayed() {
	holds, deadlines, bytes := q.holds[delayed], q.delayTimers, q.delayedBytes
	q.holds[delayed], q.delayTimers, q.delayedBytes, q.bytes = new(btree.Map[uint64, *hold]), newHoldTimers(), 0, q.bytes-bytes
	if q.log != nil {
		q.log.AddFunc(func() {
			q.holds[delayed], q.delayTimers, q.delayedBytes, q.bytes = holds, deadlines, bytes, q.bytes+bytes
		}, 0)
		q.log.Bytes += bytes
	}
}

// At returns the hold at an index below Count: the soonest first if they are delayed, and else the oldest.
func (q *queueState) At(state holdState, index int) *hold {
	if state == delayed {
		return q.Find(delayed, q.delayTimers.At(index).id)
	}
	_, h, _ := q.holds[state].GetAt(index)
	return h
}

// Find returns a hold, or nil. The queue may be nil, here and in Count and Holds.
func (q *queueState) Find(state holdState, id uint64) *hold {
	if q == nil {
		return nil
	}
	h, _ := q.holds[state].Get(id)
	return h
}

// Count is the number of holds in a state.
func (q *queueState) Count(state holdState) int {
	if q == nil {
		return 0
	}
	return q.holds[state].Len()
}

// Holds yields the holds in a state, oldest first. The queue must not change meanwhile.
func (q *queueState) Holds(state holdState) iter.Seq[*hold] {
	return func(yield func(*hold) bool) {
		if q != nil {
			q.holds[state].Scan(func(_ uint64, h *hold) bool { return yield(h) })
		}
	}
}

// Seen reports whether a deduplication id is remembered at a time. The queue may be nil.
func (q *queueState) Seen(id string, now int64) bool {
	if q == nil {
		return false
	}
	due, found := q.seen.Get(id)
	return found && due >= now
}

// Remember keeps a deduplication id up to and including due.
func (q *queueState) Remember(id string, due int64) {
	q.forget(id)
	q.seen.Set(id, due)
	q.seenTimers.Add(due, id)
	if q.bytes += holdCost + int64(len(id)); q.log != nil {
		q.log.AddFunc(func() { q.forget(id) }, 0)
	}
}

func (q *queueState) forget(id string) {
	if due, found := q.seen.Delete(id); found {
		q.seenTimers.Remove(due, id)
		if q.bytes -= holdCost + int64(len(id)); q.log != nil {
			q.log.AddFunc(func() { q.Remember(id, due) }, len(id))
		}
	}
}

// nextHold returns the earliest of the holds' timers, or timers.Never.
func (q *queueState) nextHold() (due int64, name holdName) {
	due, name = q.holdTimers.Next()
	if delayDue, delay := q.delayTimers.Next(); delayDue < due || delayDue == due && delay.id < name.id {
		return delayDue, delay
	}
	return due, name
}

// NextDue is the earliest deadline, or timers.Never.
func (q *queueState) NextDue() int64 {
	hold, _ := q.nextHold()
	seen, _ := q.seenTimers.Next()
	return min(hold, seen)
}

// Timers is the number of holds and deduplication ids. The queue may be nil.
func (q *queueState) Timers() int {
	if q == nil {
		return 0
	}
	return q.holdTimers.Len() + q.delayTimers.Len() + q.seenTimers.Len()
}

// Idle reports whether the queue has nothing but totals.
func (q *queueState) Idle() bool { return q.Timers() == 0 && q.origins.letters == 0 }

// Fire returns a hold whose time ran out before now, for the caller to remove.
// If there is none it forgets one such deduplication id, if any, and returns nil.
func (q *queueState) Fire(now int64) *hold {
	if due, name := q.nextHold(); due < now {
		return q.Find(name.state, name.id)
	}
	if due, id := q.seenTimers.Next(); due < now {
		q.forget(id)
	}
	return nil
}

// Encode implements keyspace.Value.
func (q *queueState) Encode(w *codec.Writer) {
	for _, total := range q.Totals.fields() {
		w.Int(*total)
	}
	w.Int(q.IdleSince)
	for state := range states {
		w.Count(q.Count(state))
		for h := range q.Holds(state) {
			h.encode(w)
		}
	}
	w.Count(q.seen.Len())
	q.seen.Scan(func(id string, due int64) bool {
		w.Text(id)
		w.Int(due)
		return true
	})
}

// decodeState reads what Encode wrote.
func decodeState(r *codec.Reader) *queueState {
	q := newState()
	for _, total := range q.Totals.fields() {
		*total = r.Int()
	}
	q.IdleSince = r.Int()
	for state := range states {
		for range r.Each {
			if h := decodeHold(r, state); r.Require(q.Find(state, h.ID) == nil, "hold") {
				q.Add(h)
			}
		}
	}
	for range r.Each {
		q.Remember(r.Text(), r.Int())
	}
	return q
}
