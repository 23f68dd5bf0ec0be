package wait

import (
	"bytes"
	"maps"
	"slices"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
)

// Frozen is the lines at one moment.
type Frozen struct {
	waiters []*Waiter
	stalled []lineKey
}

// Freeze takes time in proportion to the waiters.
func (all *Lines) Freeze() Frozen {
	frozen := Frozen{stalled: slices.Clone(all.stalled)}
	for _, waiters := range all.byNode {
		frozen.waiters = slices.AppendSeq(frozen.waiters, maps.Values(waiters))
	}
	slices.SortFunc(frozen.waiters, byTicket)
	return frozen
}

// Encode leaves tickets out: only their order matters.
func (f Frozen) Encode(w *codec.Writer) {
	w.Count(len(f.waiters))
	for _, each := range f.waiters {
		w.Uint(each.Client.Node)
		w.Uint(each.Client.Conn)
		w.Bool(each.RESP3)
		w.Count(each.need)
		w.Count(each.Command.DB)
		w.Count(len(each.Command.Args))
		for _, arg := range each.Command.Args {
			w.Bytes(arg)
		}
		w.Count(len(each.places))
		var previous lineKey
		for i := range each.places {
			p := &each.places[i]
			if p.key.encode(w, previous); p.key.manner == command.Following {
				w.Uint(p.after.Major)
				w.Uint(p.after.Minor)
			}
			previous = p.key
		}
	}
	w.Count(len(f.stalled))
	var previous lineKey
	for _, key := range f.stalled {
		key.encode(w, previous)
		previous = key
	}
}

// Decode adds the waiters that Encode wrote. memberOf returns nil for a node that is no member.
func (all *Lines) Decode(r *codec.Reader, memberOf func(node uint64) Member) {
	for range r.Each {
		w := &Waiter{Client: command.Client{Node: r.Uint(), Conn: r.Uint()}, RESP3: r.Bool(), need: int(r.Int())}
		w.member, w.Command.DB = memberOf(w.Client.Node), r.Below(entry.Databases)
		for range r.Each {
			w.Command.Args = append(w.Command.Args, bytes.Clone(r.Bytes()))
		}
		var key lineKey
		for range r.Each {
			key = decodeLineKey(r, key)
			p := place{Waiter: w, key: key}
			if key.manner == command.Following {
				p.after = command.Position{Major: r.Uint(), Minor: r.Uint()}
			}
			w.places = append(w.places, p)
		}
		if r.Require(w.member != nil && len(w.Command.Args) > 0, "waiter") {
			all.join(w)
		}
	}
	var key lineKey
	for range r.Each {
		key = decodeLineKey(r, key)
		all.stall(key)
	}
}

// kinds is how many there can be. A manner is stored as a multiple of it, so that Taking adds nothing to version 1's bytes.
const kinds = 256

// encode does not repeat the group of the previous key, since one waiter can name a long one on thousands.
func (k lineKey) encode(w *codec.Writer, previous lineKey) {
	k.Encode(w)
	w.Uint(uint64(k.kind) + kinds*uint64(k.manner))
	if k.manner == command.InGroup {
		differs := k.group != previous.group
		if w.Bool(differs); differs {
			w.Text(k.group)
		}
	}
}

func decodeLineKey(r *codec.Reader, previous lineKey) lineKey {
	key, both := keyspace.DecodeKey(r), r.Below(kinds*int(command.Following+1))
	k := lineKey{Key: key, kind: keyspace.Kind(both % kinds), manner: command.Manner(both / kinds)}
	if k.manner == command.InGroup {
		if k.group = previous.group; r.Bool() {
			k.group = r.Text()
		}
	}
	return k
}
