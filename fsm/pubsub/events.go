package pubsub

import (
	"slices"
)

// TopicKind says how a subscription's name is matched.
type TopicKind uint8

// The kinds of topic, and their number.
const (
	ByChannel TopicKind = iota
	ByPattern
	// ByShard is a channel of sharded pub/sub. Those have names of their own, which no pattern matches.
	ByShard
	TopicKinds
)

// EventKind says what an Event tells.
type EventKind uint8

// The kinds of event.
const (
	Published EventKind = iota
	Subscribed
	Unsubscribed
)

// Event is a step of pub/sub. A node that follows them in order knows which of its connections each message is for.
type Event struct {
	Kind EventKind
	// Channel and Message are what was Published.
	Channel, Message string
	// Node and Conn say which connection has Subscribed or Unsubscribed.
	Node, Conn uint64
	// Topics is the kind of the Channel, or of the Names to which that connection did so.
	Topics TopicKind
	Names  []string
}

// effects are what the last entry leaves for the nodes to do. They are no part of the state.
type effects struct {
	events   []Event
	audience []uint64
}

func (e *effects) notify(node uint64) {
	if !slices.Contains(e.audience, node) {
		e.audience = append(e.audience, node)
	}
}

// ForgetEvents starts the next entry.
func (all *Subscriptions) ForgetEvents() { all.effects = effects{} }

// Events returns those of the last entry that concern a node, in order. It may include messages for other nodes only.
func (all *Subscriptions) Events(node uint64) (events []Event) {
	listening := slices.Contains(all.audience, node)
	for _, event := range all.events {
		if event.Kind == Published && listening || event.Kind != Published && event.Node == node {
			events = append(events, event)
		}
	}
	return events
}

// AudienceBeyond reports whether another node has subscribers who wait for it to apply the last entry.
func (all *Subscriptions) AudienceBeyond(node uint64) bool {
	return slices.ContainsFunc(all.audience, func(other uint64) bool { return other != node })
}
