package resp

import (
	"fmt"
	"sync"

	"raftlist/fsm/glob"
	"raftlist/transport/resp/frame"
)

const (
	// subscriptionBytes is what a subscription costs beside its name.
	subscriptionBytes = 256
	// Every message is matched against every pattern, so patterns have limits of their own.
	maxPatterns     = 4096
	maxPatternBytes = 1 << 10
)

// topicKind says how a subscription's name is matched.
type topicKind uint8

const (
	byChannel topicKind = iota
	byPattern
	topicKinds
)

// hub knows who on this node subscribes to what.
type hub struct {
	mu     sync.Mutex
	topics [topicKinds]map[string]map[*subscriber]struct{}
	bytes  int
}

// Publish hands a message to this node's subscribers, and returns how many deliveries that makes.
// It never waits for a client, and all subscribers get messages in the order of the calls.
func (s *Server) Publish(channel, message string) (deliveries int) {
	h := &s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	post := func(subscribers map[*subscriber]struct{}, d delivery) {
		for subscriber := range subscribers {
			subscriber.post(d)
		}
		deliveries += len(subscribers)
	}
	post(h.topics[byChannel][channel], delivery{byChannel, "", channel, message})
	for pattern, subscribers := range h.topics[byPattern] {
		if glob.Match(pattern, channel) {
			post(subscribers, delivery{byPattern, pattern, channel, message})
		}
	}
	return deliveries
}

// add makes all of the subscriptions, which are new to the subscriber, or none.
func (h *hub) add(s *subscriber, kind topicKind, names map[string]struct{}, limits *limits) (problem string) {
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
	case kind == byPattern && (topics > maxPatterns || longest > maxPatternBytes):
		return fmt.Sprintf("ERR a node takes at most %d patterns of %d bytes each; use fewer or shorter ones", maxPatterns, maxPatternBytes)
	case s.nameBytes+bytes > limits.subscriptionBytes:
		return "ERR a connection's subscriptions can take at most " + frame.Size(limits.subscriptionBytes) + "; unsubscribe from some"
	case h.bytes+bytes > limits.allSubscriptionBytes:
		return "ERR a node's subscriptions can take at most " + frame.Size(limits.allSubscriptionBytes) + "; unsubscribe from some, or use another node"
	}
	h.bytes, s.nameBytes = h.bytes+bytes, s.nameBytes+bytes
	if h.topics[kind] == nil {
		h.topics[kind] = map[string]map[*subscriber]struct{}{}
	}
	for name := range names {
		if h.topics[kind][name] == nil {
			h.topics[kind][name] = map[*subscriber]struct{}{}
		}
		h.topics[kind][name][s] = struct{}{}
	}
	return ""
}

// remove ends a subscription that exists.
func (h *hub) remove(s *subscriber, kind topicKind, name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	bytes := subscriptionBytes + len(name)
	h.bytes, s.nameBytes = h.bytes-bytes, s.nameBytes-bytes
	if delete(h.topics[kind][name], s); len(h.topics[kind][name]) == 0 {
		delete(h.topics[kind], name)
	}
}
