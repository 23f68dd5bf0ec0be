// Package pubsub keeps the cluster's subscriptions, and the events by which each node delivers messages to its own.
package pubsub

import (
	"slices"

	"github.com/tidwall/btree"

	"raftlist/fsm/command"
	"raftlist/fsm/undo"
)

type topic struct {
	kind TopicKind
	name string
}

// listeners counts subscriptions by node.
type listeners map[uint64]int

func (l listeners) leave(node uint64) {
	if l[node]--; l[node] == 0 {
		delete(l, node)
	}
}

// Subscriptions are replicated so that every node gives the same counts, and
// so that each starts and ends at a place in the log. No result depends on the maps' order.
type Subscriptions struct {
	byClient            map[command.Client]map[topic]struct{}
	topics              [TopicKinds]btree.Map[string, listeners]
	byNode              listeners
	bytes, patternBytes int64
	log                 *undo.Log
	effects
	isPresent func(node uint64) bool
	// eventsBefore and audienceBefore are the lengths of the effects when the trial under way began.
	eventsBefore, audienceBefore int
}

// New returns no subscriptions. Counts leave out the subscribers on nodes that are not present.
func New(isPresent func(node uint64) bool) *Subscriptions {
	return &Subscriptions{byClient: map[command.Client]map[topic]struct{}{}, byNode: listeners{}, isPresent: isPresent}
}

func (all *Subscriptions) present(l listeners) (count int) {
	for node, subscribers := range l {
		if all.isPresent(node) {
			count += subscribers
		}
	}
	return count
}

func subscriptionCost(name string) int64 { return command.PlaceCost + int64(len(name)) }

func (all *Subscriptions) add(who command.Client, t topic) {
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
	l[who.Node]++
	all.byNode[who.Node]++
	if all.bytes += subscriptionCost(t.name); all.log != nil {
		all.log.AddFunc(func() { all.remove(who, t) }, 0)
	}
}

func (all *Subscriptions) remove(who command.Client, t topic) {
	if _, has := all.byClient[who][t]; !has {
		return
	}
	if delete(all.byClient[who], t); len(all.byClient[who]) == 0 {
		delete(all.byClient, who)
	}
	l, _ := all.topics[t.kind].Get(t.name)
	if l.leave(who.Node); len(l) == 0 {
		if all.topics[t.kind].Delete(t.name); t.kind == ByPattern {
			all.patternBytes -= int64(len(t.name))
		}
	}
	all.byNode.leave(who.Node)
	if all.bytes -= subscriptionCost(t.name); all.log != nil {
		all.log.AddFunc(func() { all.add(who, t) }, len(t.name))
	}
}

// Drop ends a connection's subscriptions.
func (all *Subscriptions) Drop(who command.Client) {
	for t := range all.byClient[who] {
		all.remove(who, t)
	}
}

// DropNode ends those of all of a node's connections.
func (all *Subscriptions) DropNode(node uint64) {
	for who := range all.byClient {
		if who.Node == node {
			all.Drop(who)
		}
	}
}

// Holds reports whether a connection has a subscription.
func (all *Subscriptions) Holds(who command.Client) bool { return all.byClient[who] != nil }

// HoldsNode reports whether any of a node's connections has one.
func (all *Subscriptions) HoldsNode(node uint64) bool { return all.byNode[node] > 0 }

// Begin implements trial.Part.
func (all *Subscriptions) Begin(log *undo.Log) {
	all.log, all.eventsBefore, all.audienceBefore = log, len(all.events), len(all.audience)
}

// End implements trial.Part.
func (all *Subscriptions) End(undone bool) {
	if all.log = nil; undone {
		all.events, all.audience = slices.Delete(all.events, all.eventsBefore, len(all.events)), all.audience[:all.audienceBefore]
	}
}
