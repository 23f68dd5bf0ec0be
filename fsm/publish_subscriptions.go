package fsm

import (
	"cmp"
	"slices"

	"github.com/tidwall/btree"

	"raftlist/fsm/codec"
	"raftlist/fsm/undo"
)

type topic struct {
	kind TopicKind
	name string
}

// listeners counts subscriptions by node.
type listeners map[uint64]int

func (l listeners) present(all members) (count int) {
	for _, member := range all {
		if !member.absent {
			count += l[member.Last.Node]
		}
	}
	return count
}

func (l listeners) leave(node uint64) {
	if l[node]--; l[node] == 0 {
		delete(l, node)
	}
}

// subscriptions are replicated so that every node gives the same counts, and
// so that each starts and ends at a place in the log. No result depends on the maps' order.
type subscriptions struct {
	byClient            map[client]map[topic]struct{}
	topics              [TopicKinds]btree.Map[string, listeners]
	byNode              listeners
	bytes, patternBytes int64
	log                 *undo.Log
	effects
}

func newSubscriptions() *subscriptions {
	return &subscriptions{byClient: map[client]map[topic]struct{}{}, byNode: listeners{}}
}

func subscriptionCost(name string) int64 { return placeCost + int64(len(name)) }

func (all *subscriptions) add(who client, t topic) {
	if _, has := all.byClient[who][t]; has {
		return
	}
	if all.byClient[who] == nil {
		all.byClient[who] = map[topic]struct{}{}
	}
	all.byClient[who][t] = struct{}{}
	l, known := all.topics[t.kind].Get(t.name)
	if !known {
		l = listeners{}
		if all.topics[t.kind].Set(t.name, l); t.kind == ByPattern {
			all.patternBytes += int64(len(t.name))
		}
	}
	l[who.node]++
	all.byNode[who.node]++
	if all.bytes += subscriptionCost(t.name); all.log != nil {
		all.log.AddFunc(func() { all.remove(who, t) }, 0)
	}
}

func (all *subscriptions) remove(who client, t topic) {
	if _, has := all.byClient[who][t]; !has {
		return
	}
	if delete(all.byClient[who], t); len(all.byClient[who]) == 0 {
		delete(all.byClient, who)
	}
	l, _ := all.topics[t.kind].Get(t.name)
	if l.leave(who.node); len(l) == 0 {
		if all.topics[t.kind].Delete(t.name); t.kind == ByPattern {
			all.patternBytes -= int64(len(t.name))
		}
	}
	all.byNode.leave(who.node)
	if all.bytes -= subscriptionCost(t.name); all.log != nil {
		all.log.AddFunc(func() { all.add(who, t) }, len(t.name))
	}
}

func (all *subscriptions) drop(who client) {
	for t := range all.byClient[who] {
		all.remove(who, t)
	}
}

func (all *subscriptions) dropNode(node uint64) {
	for who := range all.byClient {
		if who.node == node {
			all.drop(who)
		}
	}
}

type subscription struct {
	who client
	topic
}

type frozenSubscriptions []subscription

func (all *subscriptions) freeze() (frozen frozenSubscriptions) {
	for who, topics := range all.byClient {
		for t := range topics {
			frozen = append(frozen, subscription{who, t})
		}
	}
	return frozen
}

func (frozen frozenSubscriptions) encode(w *codec.Writer) {
	w.Count(len(frozen))
	for _, s := range slices.SortedFunc(slices.Values(frozen), compareSubscriptions) {
		w.Uint(s.who.node)
		w.Uint(s.who.conn)
		w.Uint(uint64(s.kind))
		w.Text(s.name)
	}
}

func (all *subscriptions) decode(r *codec.Reader) {
	for range r.Each {
		all.add(client{r.Uint(), r.Uint()}, topic{TopicKind(r.Below(int(TopicKinds))), r.Text()})
	}
}

func compareSubscriptions(a, b subscription) int {
	return cmp.Or(compareClients(a.who, b.who), cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name))
}
