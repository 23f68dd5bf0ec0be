package queue

import (
	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
)

// Frozen is the queues at one moment.
type Frozen struct {
	keys     keyspace.Frozen
	policies [entry.Databases]policyList
	lastID   uint64
	parted   []tiedLease
}

// Freeze takes no time in proportion to the queues.
func (all *Queues) Freeze() Frozen {
	return Frozen{all.states.Freeze(), all.policies, all.lastID, all.parted.Items()}
}

// Encode writes the queues and policies.
func (f *Frozen) Encode(w *codec.Writer) {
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

// Decode adds what Encode wrote.
func (all *Queues) Decode(r *codec.Reader) {
	all.lastID = r.Uint()
	for range r.Each {
		all.parted.Set(tiedLease{owner: command.Client{Node: r.Uint(), Conn: r.Uint()}, id: r.Uint()})
	}
	for db := range all.policies {
		all.setPolicies(db, decodePolicies(r))
	}
	all.states.Decode(r, func(_ keyspace.Kind, r *codec.Reader) keyspace.Value { return decodeState(r) })
	for item := range all.states.All {
		q := item.Value.(*queueState)
		if q.Idle() {
			all.idle[item.DB].Add(q.IdleSince, item.Name)
		}
		for h := range q.Holds(leased) {
			if h.Owner != (command.Client{}) {
				all.tied.Set(tiedLease{h.Owner, h.ID, item.Key})
			}
		}
	}
}
