package pubsub

import (
	"cmp"
	"slices"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
)

// Frozen is the subscriptions at one moment.
type Frozen []subscription

type subscription struct {
	who command.Client
	topic
}

// Freeze takes time in proportion to the subscriptions.
func (all *Subscriptions) Freeze() (frozen Frozen) {
	for who, topics := range all.byClient {
		for t := range topics {
			frozen = append(frozen, subscription{who, t})
		}
	}
	return frozen
}

// Encode writes the subscriptions.
func (frozen Frozen) Encode(w *codec.Writer) {
	w.Count(len(frozen))
	for _, s := range slices.SortedFunc(slices.Values(frozen), compareSubscriptions) {
		w.Uint(s.who.Node)
		w.Uint(s.who.Conn)
		w.Uint(uint64(s.kind))
		w.Text(s.name)
	}
}

// Decode adds the subscriptions that Encode wrote.
func (all *Subscriptions) Decode(r *codec.Reader) {
	for range r.Each {
		all.add(command.Client{Node: r.Uint(), Conn: r.Uint()}, topic{TopicKind(r.Below(int(TopicKinds))), r.Text()})
	}
}

func compareSubscriptions(a, b subscription) int {
	return cmp.Or(a.who.Compare(b.who), cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name))
}
