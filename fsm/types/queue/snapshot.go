package queue

import (
	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
)

// Frozen is the queues at one moment.
type Frozen struct {
	keys         keyspace.Frozen
	policies     [entry.Databases]policyList
	lastID       uint64
	disconnected []tiedLease
}

// Freeze takes no time in proportion to the queues.
func (all *Queues) Freeze() Frozen {
	return Frozen{all.store.states.Freeze(), all.policies.byDB, all.store.lastID, all.store.tied.disconnected.Items()}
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
