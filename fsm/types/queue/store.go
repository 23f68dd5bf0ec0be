package queue

import (
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/undo"
)

// store is every key's queue state. That lives in a keyspace of its own, because it outlasts
// an empty list. There a key's expiry is when its next timer is due, on the cluster clock.
type store struct {
	states *keyspace.Keyspace
	counters
	upgrade
	idle [entry.Databases]idleQueues
	tied tiedLeases

	log *undo.Log
	// before has the counters as they were when the trial under way began.
	before counters
}

type counters struct {
	lastID, lastLetter uint64
	// remembered counts deduplication ids. Only its change within an entry means anything.
	remembered int
}

// upgrade says whether lists have ages and totals, and from which Unix time on.
type upgrade struct {
	tracksFlow   bool
	trackedSince int64
}

type unobserved struct{}

func (unobserved) Changed(keyspace.Key, keyspace.Kind) {}
func (unobserved) Removed(keyspace.Key, keyspace.Kind) {}

func newStore() *store {
	s := &store{states: keyspace.New(unobserved{}), tied: newTiedLeases()}
	for db := range s.idle {
		s.idle[db].empty(nil)
	}
	return s
}

func (s *store) begin(log *undo.Log) {
	s.log, s.before = log, s.counters
	s.states.Begin(log)
}

func (s *store) end(undone bool) {
	if s.log = nil; undone {
		s.counters = s.before
	}
	s.states.End(undone)
}

func (s *store) newID() uint64 {
	s.lastID++
	return s.lastID
}

func (s *store) item(key keyspace.Key) *keyspace.Item {
	if count, _ := s.states.Len(key.DB); count == 0 {
		return nil
	}
	return s.states.Stored(key)
}

// find returns a key's queue for reading, or nil.
func (s *store) find(key keyspace.Key) *queueState {
	if item := s.item(key); item != nil {
		return item.Value.(*queueState)
	}
	return nil
}

// at returns a key's queue for reading, or nil. A key that is past its expiry has none.
func (s *store) at(c *command.Call, name []byte) *queueState {
	c.Find(name)
	return s.find(c.BorrowKey(name))
}

// findLease returns the live lease with an id on the command's key, or nil.
func (s *store) findLease(c *command.Call, id uint64) *hold {
	s.weighHolds(c, c.BorrowKey(c.Args[1]), 2)
	return s.at(c, c.Args[1]).Find(leased, id)
}

// edit is the one way to change a queue, which it creates if need be. change must not touch another.
func (s *store) edit(key keyspace.Key, now int64, change func(*queueState)) {
	item := s.item(key)
	if item == nil {
		item = s.states.Put(key.Clone(), newState())
	} else {
		item = s.states.Edit(item)
	}
	q, idle := item.Value.(*queueState), &s.idle[key.DB]
	if q.Idle() {
		idle.remove(s.log, q.IdleSince, item.Name)
	}
	change(q)
	// A timer that has become too early is left to fire for nothing, which spares most edits a reset.
	if due := q.NextDue(); q.Idle() {
		q.IdleSince = now
		idle.add(s.log, now, item.Name)
		s.states.SetExpiry(item, 0)
	} else if at := item.ExpiresAt(); at == 0 || due < at || at < now {
		s.states.SetExpiry(item, due)
	}
	s.states.Settle()
	if idle.Len() > maxIdleQueues {
		_, oldest := idle.Next()
		s.drop(keyspace.Key{DB: key.DB, Name: oldest})
	}
}

// change is edit, with its work counted.
func (s *store) change(c *command.Call, key keyspace.Key, change func(*queueState)) {
	queues, _ := s.states.Len(key.DB)
	c.Weigh(queueSteps + 2*command.TreeSteps(queues) + len(key.Name)/command.CopiedBytesPerStep)
	s.edit(key, c.Clock, change)
}

// weighHolds counts adding or removing so many of a queue's holds or deduplication ids, each in two trees.
func (s *store) weighHolds(c *command.Call, key keyspace.Key, count int) {
	c.WeighChange(count * 2 * command.TreeSteps(s.find(key).Timers()))
}

// addHold and removeHold change a queue that is being edited, and keep track of tied leases.
func (s *store) addHold(key keyspace.Key, q *queueState, h *hold) {
	if q.Add(h); h.tied() {
		s.tied.add(s.log, tiedLease{h.Owner, h.ID, s.item(key).Key}) // One copy of the name serves all of them.
	}
}

func (s *store) removeHold(q *queueState, h *hold) {
	if q.Remove(h); h.tied() {
		s.tied.remove(s.log, h.Owner, h.ID)
	}
}

func (s *store) drop(key keyspace.Key) {
	q := s.find(key)
	if q == nil {
		return
	}
	if s.tied.len() > 0 {
		for h := range q.Holds(leased) {
			if h.tied() {
				s.tied.remove(s.log, h.Owner, h.ID)
			}
		}
	}
	s.idle[key.DB].remove(s.log, q.IdleSince, s.item(key).Name)
	s.states.Delete(key)
}

func (s *store) flush(db int) {
	s.states.Flush(db)
	s.idle[db].empty(s.log)
	s.tied.flush(s.log, db)
}

func (s *store) swap(swap keyspace.Swap) {
	s.states.Swap(swap)
	swapDerived := func() {
		s.idle[swap.A], s.idle[swap.B] = s.idle[swap.B], s.idle[swap.A]
		s.tied.swap(swap)
	}
	if swapDerived(); s.log != nil {
		s.log.AddFunc(swapDerived, 0)
	}
}

// disconnect notes that a node's connections from first to last are gone. Their leases end as timer work.
func (s *store) disconnect(node, first, last uint64) {
	for {
		t, found := s.tied.first(node, first, last)
		if !found {
			return
		}
		if s.tied.disconnected.Set(tiedLease{owner: t.owner, id: s.lastID}); t.owner.Conn == last {
			return
		}
		first = t.owner.Conn + 1
	}
}
