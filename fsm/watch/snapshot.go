package watch

import (
	"maps"
	"slices"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

// Frozen is the watches at one moment.
type Frozen struct{ byClient map[command.Client]watch }

// Freeze takes time in proportion to the connections that watch.
func (all *Watches) Freeze() Frozen {
	frozen := Frozen{map[command.Client]watch{}}
	for who, w := range all.byClient {
		frozen.byClient[who] = *w
	}
	return frozen
}

// Encode writes the watches.
func (f Frozen) Encode(w *codec.Writer) {
	w.Count(len(f.byClient))
	for _, who := range slices.SortedFunc(maps.Keys(f.byClient), command.Client.Compare) {
		w.Uint(who.Node)
		w.Uint(who.Conn)
		w.Bool(f.byClient[who].broken)
		w.Count(len(f.byClient[who].keys))
		for _, key := range f.byClient[who].keys {
			key.Encode(w)
		}
	}
}

// Decode adds the watches that Encode wrote.
func (all *Watches) Decode(r *codec.Reader) {
	for range r.Each {
		who, w := command.Client{Node: r.Uint(), Conn: r.Uint()}, &watch{broken: r.Bool()}
		all.byClient[who] = w
		for range r.Each {
			all.add(w, keyspace.DecodeKey(r))
		}
	}
}
