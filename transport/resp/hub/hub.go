// Package hub hands published messages to the subscribers on this node.
package hub

import (
	"fmt"
	"log/slog"
	"sync"

	"raftlist/fsm/glob"
	"raftlist/fsm/pubsub"
	"raftlist/transport/resp/frame"
)

const (
	// SubscriptionBytes is what a subscription costs beside its name.
	SubscriptionBytes = 256
	// MaxPatternBytes and maxPatterns exist because every message is matched against every pattern.
	MaxPatternBytes = 1 << 10
	maxPatterns     = 4096
)

// Limits bound the memory of subscribers.
type Limits struct {
	// ConnectionBytes bounds a connection's subscriptions, and NodeBytes those of all connections.
	ConnectionBytes, NodeBytes int
	// BacklogBytes of waiting messages disconnect a subscriber.
	BacklogBytes int
}

// Hub knows who on this node subscribes to what.
type Hub struct {
	// Limits must not change once there is a subscriber.
	Limits Limits
	logger *slog.Logger

	mu sync.Mutex
	// topics says of each subscription whether it is in force at the entry that this node has reached.
	topics [pubsub.TopicKinds]map[string]map[*Subscriber]bool
	// byConn has the subscribers that have any subscription.
	byConn map[uint64]*Subscriber
	bytes  int
}

// New returns a hub with the default limits.
func New(logger *slog.Logger) *Hub {
	limits := Limits{ConnectionBytes: 16 << 20, NodeBytes: 128 << 20, BacklogBytes: 64 << 20}
	return &Hub{Limits: limits, logger: logger, byConn: map[uint64]*Subscriber{}}
}

// Replicated is false for Sentinel's channels. Clients listen there to find a working node, so they cannot need a majority.
func Replicated(kind pubsub.TopicKind, name string) bool {
	switch name {
	case "+switch-master", "+reset-master", "+sentinel", "+slave", "+reboot", "+sdown", "-sdown", "+odown", "-odown",
		"+slave-reconf-done", "+replica-reconf-done", "+failover-end", "+convert-to-slave", "+role-change", "-role-change":
		return kind != pubsub.ByChannel
	}
	return true
}

// Publish hands a message of this node's own to its subscribers, and returns how many deliveries that makes.
// It never waits for a client, and all subscribers get messages in the order of the calls.
func (h *Hub) Publish(channel, message string) (deliveries int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.publish(pubsub.ByChannel, channel, message, true)
}

// Deliver takes an entry's events for this node, in the order of the log. It never waits for a client.
func (h *Hub) Deliver(events []pubsub.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, event := range events {
		if event.Kind == pubsub.Published {
			h.publish(event.Topics, event.Channel, event.Message, false)
		} else if who := h.byConn[event.Conn]; who != nil {
			h.change(who, event)
		}
	}
}

// Topics counts the names of a kind that have subscribers on this node.
func (h *Hub) Topics(kind pubsub.TopicKind) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.topics[kind])
}

// DisconnectSubscribers closes the connections that listen to the cluster, for when they may have missed a message.
func (h *Hub) DisconnectSubscribers() {
	h.mu.Lock()
	defer h.mu.Unlock()
	closed := 0
	for _, who := range h.byConn {
		if who.replicated > 0 {
			who.client.Kill()
			closed++
		}
	}
	if closed > 0 {
		h.logger.Warn("closed subscribers' connections, because this node fell so far behind that it skipped messages", "connections", closed)
	}
}

func (h *Hub) publish(kind pubsub.TopicKind, channel, message string, own bool) (deliveries int) {
	post := func(subscribers map[*Subscriber]bool, m Message) {
		for subscriber, inForce := range subscribers {
			if inForce || own {
				subscriber.post(m)
				deliveries++
			}
		}
	}
	post(h.topics[kind][channel], Message{kind, "", channel, message})
	if kind == pubsub.ByShard {
		return deliveries
	}
	for pattern, subscribers := range h.topics[pubsub.ByPattern] {
		if glob.New(pattern).MatchChannel(channel) {
			post(subscribers, Message{pubsub.ByPattern, pattern, channel, message})
		}
	}
	return deliveries
}

func (h *Hub) change(s *Subscriber, event pubsub.Event) {
	for _, name := range event.Names {
		subscribers := h.topics[event.Topics][name]
		if _, has := subscribers[s]; has {
			subscribers[s] = event.Kind == pubsub.Subscribed
		}
	}
	if event.Kind == pubsub.Unsubscribed {
		select {
		case s.left <- struct{}{}:
		default:
		}
	}
}

// add makes all of the subscriptions, which are new to the subscriber, or none.
func (h *Hub) add(s *Subscriber, kind pubsub.TopicKind, names []string) (problem string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	bytes, topics, longest := 0, len(h.topics[kind]), 0
	for _, name := range names {
		bytes, longest = bytes+SubscriptionBytes+len(name), max(longest, len(name))
		if h.topics[kind][name] == nil {
			topics++
		}
	}
	switch {
	case kind == pubsub.ByPattern && (topics > maxPatterns || longest > MaxPatternBytes):
		return fmt.Sprintf("ERR a node takes at most %d patterns of %d bytes each; use fewer or shorter ones", maxPatterns, MaxPatternBytes)
	case s.nameBytes+bytes > h.Limits.ConnectionBytes:
		return "ERR a connection's subscriptions can take at most " + frame.Size(h.Limits.ConnectionBytes) + "; unsubscribe from some"
	case h.bytes+bytes > h.Limits.NodeBytes:
		return "ERR a node's subscriptions can take at most " + frame.Size(h.Limits.NodeBytes) + "; unsubscribe from some, or use another node"
	}
	h.bytes, s.nameBytes = h.bytes+bytes, s.nameBytes+bytes
	if h.topics[kind] == nil {
		h.topics[kind] = map[string]map[*Subscriber]bool{}
	}
	for _, name := range names {
		if h.topics[kind][name] == nil {
			h.topics[kind][name] = map[*Subscriber]bool{}
		}
		h.topics[kind][name][s], h.byConn[s.id] = false, s
		if Replicated(kind, name) {
			s.replicated++
		}
	}
	return ""
}

// remove ends a subscription that exists.
func (h *Hub) remove(s *Subscriber, kind pubsub.TopicKind, name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	bytes := SubscriptionBytes + len(name)
	h.bytes, s.nameBytes = h.bytes-bytes, s.nameBytes-bytes
	if Replicated(kind, name) {
		s.replicated--
	}
	if s.nameBytes == 0 {
		delete(h.byConn, s.id)
	}
	if delete(h.topics[kind][name], s); len(h.topics[kind][name]) == 0 {
		delete(h.topics[kind], name)
	}
}
