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
		encodeLineKeys(w, each.keys)
	}
	encodeLineKeys(w, f.stalled)
}

// Decode adds the waiters that Encode wrote. memberOf returns nil for a node that is no member.
func (all *Lines) Decode(r *codec.Reader, memberOf func(node uint64) Member) {
	for range r.Each {
		w := &Waiter{Client: command.Client{Node: r.Uint(), Conn: r.Uint()}, RESP3: r.Bool(), need: int(r.Int())}
		w.member, w.Command.DB = memberOf(w.Client.Node), r.Below(entry.Databases)
		for range r.Each {
			w.Command.Args = append(w.Command.Args, bytes.Clone(r.Bytes()))
		}
		w.keys = decodeLineKeys(r)
		if r.Require(w.member != nil && len(w.Command.Args) > 0, "waiter") {
			all.join(w)
		}
	}
	for _, key := range decodeLineKeys(r) {
		all.stall(key)
	}
}

func encodeLineKeys(w *codec.Writer, keys []lineKey) {
	w.Count(len(keys))
	for _, key := range keys {
		key.Encode(w)
		w.Uint(uint64(key.kind))
	}
}

func decodeLineKeys(r *codec.Reader) (keys []lineKey) {
	for range r.Each {
		keys = append(keys, lineKey{keyspace.DecodeKey(r), keyspace.Kind(r.Below(256))})
	}
	return keys
}
