package resp

import (
	"fmt"
	"sync"

	"raftlist/fsm/glob"
	"raftlist/fsm/pubsub"
	"raftlist/transport/resp/frame"
)

const (
	// subscriptionBytes is what a subscription costs beside its name.
	subscriptionBytes = 256
	// Every message is matched against every pattern, so patterns have limits of their own.
	maxPatterns     = 4096
	maxPatternBytes = 1 << 10
)

// hub knows who on this node subscribes to what.
type hub struct {
	mu sync.Mutex
	// topics says of each subscription whether it is in force at the entry that this node has reached.
	topics [pubsub.TopicKinds]map[string]map[*subscriber]bool
	// byConn has the subscribers that have any subscription.
	byConn map[uint64]*subscriber
	bytes  int
}

// Publish hands a message of this node's own to its subscribers, and returns how many deliveries that makes.
// It never waits for a client, and all subscribers get messages in the order of the calls.
func (s *Server) Publish(channel, message string) (deliveries int) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	return s.hub.publish(channel, message, true)
}

// Deliver takes an entry's events for this node, in the order of the log. It never waits for a client.
func (s *Server) Deliver(events []pubsub.Event) {
	h := &s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, event := range events {
		if event.Kind == pubsub.Published {
			h.publish(event.Channel, event.Message, false)
		} else if who := h.byConn[event.Conn]; who != nil {
			h.change(who, event)
		}
	}
}

// DisconnectSubscribers closes the connections that listen to the cluster, for when they may have missed a message.
func (s *Server) DisconnectSubscribers() {
	h := &s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	closed := 0
	for _, who := range h.byConn {
		if who.replicated > 0 {
			who.conn.kill()
			closed++
		}
	}
	if closed > 0 {
		s.logger.Warn("closed subscribers' connections, because this node fell so far behind that it skipped messages", "connections", closed)
	}
}

func (h *hub) publish(channel, message string, own bool) (deliveries int) {
	post := func(subscribers map[*subscriber]bool, d delivery) {
		for subscriber, inForce := range subscribers {
			if inForce || own {
				subscriber.post(d)
				deliveries++
			}
		}
	}
	post(h.topics[pubsub.ByChannel][channel], delivery{pubsub.ByChannel, "", channel, message})
	for pattern, subscribers := range h.topics[pubsub.ByPattern] {
		if glob.New(pattern).MatchChannel(channel) {
			post(subscribers, delivery{pubsub.ByPattern, pattern, channel, message})
		}
	}
	return deliveries
}

func (h *hub) change(s *subscriber, event pubsub.Event) {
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
func (h *hub) add(s *subscriber, kind pubsub.TopicKind, names map[string]struct{}, limits *limits) (problem string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	bytes, topics, longest := 0, len(h.topics[kind]), 0
	for name := range names {
		bytes, longest = bytes+subscriptionBytes+len(name), max(longest, len(name))
		if h.topics[kind][name] == nil {
			topics++
		}
	}
	switch {
	case kind == pubsub.ByPattern && (topics > maxPatterns || longest > maxPatternBytes):
		return fmt.Sprintf("ERR a node takes at most %d patterns of %d bytes each; use fewer or shorter ones", maxPatterns, maxPatternBytes)
	case s.nameBytes+bytes > limits.subscriptionBytes:
		return "ERR a connection's subscriptions can take at most " + frame.Size(limits.subscriptionBytes) + "; unsubscribe from some"
	case h.bytes+bytes > limits.allSubscriptionBytes:
		return "ERR a node's subscriptions can take at most " + frame.Size(limits.allSubscriptionBytes) + "; unsubscribe from some, or use another node"
	}
	h.bytes, s.nameBytes = h.bytes+bytes, s.nameBytes+bytes
	if h.topics[kind] == nil {
		h.topics[kind] = map[string]map[*subscriber]bool{}
	}
	for name := range names {
		if h.topics[kind][name] == nil {
			h.topics[kind][name] = map[*subscriber]bool{}
		}
		h.topics[kind][name][s], h.byConn[s.conn.id] = false, s
		if isReplicated(kind, name) {
			s.replicated++
		}
	}
	return ""
}

// remove ends a subscription that exists.
func (h *hub) remove(s *subscriber, kind pubsub.TopicKind, name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	bytes := subscriptionBytes + len(name)
	h.bytes, s.nameBytes = h.bytes-bytes, s.nameBytes-bytes
	if isReplicated(kind, name) {
		s.replicated--
	}
	if s.nameBytes == 0 {
		delete(h.byConn, s.conn.id)
	}
	if delete(h.topics[kind][name], s); len(h.topics[kind][name]) == 0 {
		delete(h.topics[kind], name)
	}
}
