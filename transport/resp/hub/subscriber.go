package hub

import (
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"raftlist/fsm/pubsub"
	"raftlist/fsm/reply"
)

// writeBytes of messages are rendered at a time.
const writeBytes = 64 << 10

// Client is where a subscriber's messages go. Any goroutine may call it.
type Client interface {
	// Write never blocks.
	io.Writer
	// AwaitRoom waits until fewer than so many bytes are unsent, and the node has memory for more.
	AwaitRoom(bytes int) error
	Kill()
	Evict(reason string, details ...slog.Attr)
}

// Subscriber is a connection's subscriptions and the messages that wait for it. A goroutine of its own writes those, so that
// they flow while the connection reads or is blocked. The connection's goroutine calls the methods, and may ask a nil one what it has.
type Subscriber struct {
	hub    *Hub
	id     uint64
	client Client
	// The connection's goroutine owns these. held says that it has the turn.
	names     [pubsub.TopicKinds]map[string]struct{}
	nameBytes int
	held      bool

	// replicated counts the subscriptions that go through the cluster. The hub's lock guards it.
	replicated int
	// left receives when this node has applied the connection's unsubscribe.
	left chan struct{}

	// turn is the right to write messages. It guards resp3.
	turn  sync.Mutex
	resp3 bool

	mu                  sync.Mutex
	queue               []Message
	queuedBytes         int
	pumping, overflowed bool
}

// NewSubscriber returns a subscriber for the connection with an id. It costs the hub nothing until it subscribes.
func (h *Hub) NewSubscriber(id uint64, client Client) *Subscriber {
	return &Subscriber{hub: h, id: id, client: client, names: [pubsub.TopicKinds]map[string]struct{}{{}, {}, {}}, left: make(chan struct{}, 1)}
}

// Count is the number of subscriptions of a kind.
func (s *Subscriber) Count(kind pubsub.TopicKind) int {
	if s == nil {
		return 0
	}
	return len(s.names[kind])
}

// Total is the number of all subscriptions.
func (s *Subscriber) Total() int { return s.Confirmed(pubsub.ByChannel) + s.Confirmed(pubsub.ByShard) }

// Confirmed is the number in a confirmation for a kind. It counts shard channels apart from the rest.
func (s *Subscriber) Confirmed(kind pubsub.TopicKind) int {
	if kind == pubsub.ByShard {
		return s.Count(kind)
	}
	return s.Count(pubsub.ByChannel) + s.Count(pubsub.ByPattern)
}

// Has reports whether a subscription exists.
func (s *Subscriber) Has(kind pubsub.TopicKind, name string) (has bool) {
	if s != nil {
		_, has = s.names[kind][name]
	}
	return has
}

// Names returns the subscriptions of a kind, sorted.
func (s *Subscriber) Names(kind pubsub.TopicKind) []string {
	if s == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(s.names[kind]))
}

// Reserve enters in the hub those of the names that are new, or none if they pass a limit, and returns them sorted.
// The cluster's messages for them are queued from their place in the log. Follow it with Add for each, or with Cancel.
func (s *Subscriber) Reserve(kind pubsub.TopicKind, names []string) (fresh []string, problem string) {
	fresh = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.Has(kind, name) })
	slices.Sort(fresh)
	fresh = slices.Compact(fresh)
	return fresh, s.hub.add(s, kind, fresh)
}

// Cancel undoes Reserve.
func (s *Subscriber) Cancel(kind pubsub.TopicKind, fresh []string) {
	for _, name := range fresh {
		s.hub.remove(s, kind, name)
	}
	s.DropUnwanted()
}

// Add completes a subscription that is reserved or exists.
func (s *Subscriber) Add(kind pubsub.TopicKind, name string) { s.names[kind][name] = struct{}{} }

// Remove ends a subscription on this node, if it exists.
func (s *Subscriber) Remove(kind pubsub.TopicKind, name string) {
	if s.Has(kind, name) {
		delete(s.names[kind], name)
		s.hub.remove(s, kind, name)
	}
}

// RemoveAll acts on this node only, and accepts nil. The cluster drops the subscriptions when the session closes.
func (s *Subscriber) RemoveAll() {
	for kind := range pubsub.TopicKinds {
		for _, name := range s.Names(kind) {
			s.Remove(kind, name)
		}
	}
}

// Left receives when this node has applied the connection's unsubscribe.
func (s *Subscriber) Left() <-chan struct{} { return s.left }

// Hold keeps messages from being written until Release. It may be repeated.
func (s *Subscriber) Hold() {
	if !s.held {
		s.turn.Lock()
		s.held = true
	}
}

// Held reports whether Release is due.
func (s *Subscriber) Held() bool { return s != nil && s.held }

// Release lets messages flow again, in the protocol that the connection speaks by now.
func (s *Subscriber) Release(resp3 bool) {
	s.resp3, s.held = resp3, false
	s.turn.Unlock()
}

// TakeAll empties the queue, for a connection that holds the messages and writes them itself.
func (s *Subscriber) TakeAll() []Message { return s.take(s.hub.Limits.BacklogBytes) }

// post queues a message, or disconnects a client that is too far behind.
func (s *Subscriber) post(m Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch s.queuedBytes += m.size(); {
	case s.overflowed:
	case s.queuedBytes > s.hub.Limits.BacklogBytes:
		s.queue, s.overflowed = nil, true
		go s.client.Evict("closed a subscriber's connection that fell too far behind with its messages")
	default:
		if s.queue = append(s.queue, m); !s.pumping {
			s.pumping = true
			go s.pump()
		}
	}
}

// take returns the oldest messages, up to the one that reaches so many bytes.
func (s *Subscriber) take(bytes int) (taken []Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for bytes > 0 && len(s.queue) > 0 {
		m := s.queue[0]
		s.queue[0], s.queue = Message{}, s.queue[1:]
		taken, bytes, s.queuedBytes = append(taken, m), bytes-m.size(), s.queuedBytes-m.size()
	}
	return taken
}

// DropUnwanted drops the waiting messages of subscriptions that have ended.
func (s *Subscriber) DropUnwanted() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = slices.DeleteFunc(s.queue, func(m Message) bool {
		name := m.channel
		if m.kind == pubsub.ByPattern {
			name = m.pattern
		}
		ended := !s.Has(m.kind, name)
		if ended {
			s.queuedBytes -= m.size()
		}
		return ended
	})
}

func (s *Subscriber) keepPumping() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pumping = len(s.queue) > 0; !s.pumping {
		s.queue = nil
	}
	return s.pumping
}

// pump renders only as fast as the client reads, so a backlog stays in the queue, where it is shared.
func (s *Subscriber) pump() {
	var out reply.Writer
	for s.keepPumping() && s.client.AwaitRoom(writeBytes) == nil {
		s.turn.Lock()
		out.Reset()
		out.RESP3 = s.resp3
		for _, m := range s.take(writeBytes) {
			m.Render(&out)
		}
		_, _ = s.client.Write(out.Bytes()) // The next wait reports a failure.
		s.turn.Unlock()
	}
}
