package queue

import (
	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
	"raftlist/fsm/types/list/timeline"
)

// Frozen is the queues at one moment.
type Frozen struct {
	keys               keyspace.Frozen
	policies           [entry.Databases]policyList
	lastID, lastLetter uint64
	disconnected       []tiedLease
	drained            generations
	upgrade
}

// Freeze takes no time in proportion to the queues.
func (all *Queues) Freeze() Frozen {
	s := all.store
	return Frozen{s.states.Freeze(), all.policies.byDB, s.lastID, s.lastLetter, s.tied.disconnected.Items(), all.drained.freeze(), s.upgrade}
}

// Encode writes the queues and policies.
func (f *Frozen) Encode(w *codec.Writer) {
	w.Uint(f.lastID)
	w.Count(len(f.disconnected))
	for _, t := range f.disconnected {
		w.Uint(t.owner.Node)
		w.Uint(t.owner.Conn)
		w.Uint(t.id)
	}
	for db := range f.policies {
		f.policies[db].Encode(w)
	}
	f.keys.Encode(w)
}

// Decode adds what Encode wrote.
func (all *Queues) Decode(r *codec.Reader) {
	all.store.lastID = r.Uint()
	for range r.Each {
		all.store.tied.disconnected.Set(tiedLease{owner: command.Client{Node: r.Uint(), Conn: r.Uint()}, id: r.Uint()})
	}
	for db := range all.policies.byDB {
		all.policies.replace(db, decodePolicies(r))
	}
	all.store.states.Decode(r, func(_ keyspace.Kind, r *codec.Reader) keyspace.Value { return decodeState(r) })
	for item := range all.store.states.All {
		q := item.Value.(*queueState)
		if q.Idle() {
			all.store.idle[item.DB].Add(q.IdleSince, item.Name)
		}
		for h := range q.Holds(leased) {
			if h.tied() {
				all.store.tied.add(nil, tiedLease{h.Owner, h.ID, item.Key})
			}
		}
	}
}

// EncodeSteering writes what the first version lacks, for the lists of the same moment. It stands apart
// from the data, so that a backup has the same data digest as a later version's cluster that was made from it.
func (f *Frozen) EncodeSteering(w *codec.Writer, lists *keyspace.Frozen) {
	if w.Version < steeringSince {
		return
	}
	w.Bool(f.tracksFlow)
	w.Int(f.trackedSince)
	w.Uint(f.lastLetter)
	f.drained.encode(w)
	for _, policies := range f.policies {
		for _, policy := range policies.All {
			policy.encodeFields(w, fieldsIn(false), fieldCount)
		}
	}
	for _, states := range f.keys {
		for _, item := range states.All {
			item.Value.(*queueState).encodeOrigins(w)
		}
	}
	for _, items := range lists {
		for _, item := range items.All {
			if item.Value.Kind() == list.Kind {
				list.TimelineOf(item).Encode(w)
			}
		}
	}
}

// DecodeSteering reads what EncodeSteering wrote. It follows Decode, and that of the lists.
func (all *Queues) DecodeSteering(r *codec.Reader) {
	if r.Version < steeringSince || r.Err() != nil {
		return
	}
	s, lists := all.store, all.view.lists
	s.upgrade, s.lastLetter = upgrade{r.Bool(), r.Int()}, r.Uint()
	all.drained.decode(r)
	for db, policies := range all.policies.byDB {
		for _, policy := range policies.All {
			policy.decodeFields(r, fieldsIn(false), fieldCount)
		}
		all.policies.replace(db, newPolicies(policies.All))
	}
	for item := range s.states.All {
		q := item.Value.(*queueState)
		if q.decodeOrigins(r); q.KnownLetters() > 0 {
			s.idle[item.DB].Remove(q.IdleSince, item.Name)
			s.states.Amend(item)
		}
	}
	for item := range lists.All {
		if item.Value.Kind() != list.Kind {
			continue
		}
		t := list.TimelineOf(item)
		if *t = timeline.Decode(r, item.Len()); t.Marks() > 0 {
			lists.Amend(item)
		}
	}
	s.states.Settle()
	lists.Settle()
}
