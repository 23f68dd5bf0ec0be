package resp

import (
	"slices"
	"sync"

	"raftlist/fsm/pubsub"
	"raftlist/fsm/reply"
)

// deliveryBytes is what a waiting message costs beside its texts.
const deliveryBytes = 64

// delivery is a message for one subscription. Subscribers share its texts.
type delivery struct {
	kind                      pubsub.TopicKind
	pattern, channel, message string
}

func (d delivery) size() int { return deliveryBytes + len(d.pattern) + len(d.channel) + len(d.message) }

func (d delivery) render(out *reply.Writer) {
	if d.kind == pubsub.ByPattern {
		startPush(out, 4, "pmessage")
		out.BulkString(d.pattern)
	} else {
		startPush(out, 3, "message")
	}
	out.BulkString(d.channel)
	out.BulkString(d.message)
}

// startPush starts a notice of fewer than ten items, of which the first is its kind.
func startPush(out *reply.Writer, items byte, kind string) {
	if out.RESP3 {
		out.Raw([]byte{'>', '0' + items, '\r', '\n'})
	} else {
		out.Array(int(items))
	}
	out.BulkString(kind)
}

// subscriber is a connection's subscriptions and the messages that wait for it. A goroutine
// of its own writes those, so that they flow while the connection reads or is blocked.
type subscriber struct {
	conn *connection
	// The connection's goroutine owns these. held says that it has the turn.
	names     [pubsub.TopicKinds]map[string]struct{}
	nameBytes int
	held      bool

	// replicated counts the subscriptions that go through the cluster. The hub's lock guards it.
	replicated int
	// left receives when this node has applied the connection's unsubscribe.
	left chan struct{}

	// turn is the right to put messages on the wire. It guards resp3.
	turn  sync.Mutex
	resp3 bool

	mu                  sync.Mutex
	queue               []delivery
	queuedBytes         int
	pumping, overflowed bool
}

func (s *subscriber) count(kind pubsub.TopicKind) int {
	if s == nil {
		return 0
	}
	return len(s.names[kind])
}

func (s *subscriber) has(kind pubsub.TopicKind, name string) (has bool) {
	if s != nil {
		_, has = s.names[kind][name]
	}
	return has
}

func (s *subscriber) total() int { return s.count(pubsub.ByChannel) + s.count(pubsub.ByPattern) }

// post queues a message, or disconnects a client that is too far behind.
func (s *subscriber) post(d delivery) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch s.queuedBytes += d.size(); {
	case s.overflowed:
	case s.queuedBytes > s.conn.server.limits.unsentBytes:
		s.queue, s.overflowed = nil, true
		go s.evict()
	default:
		if s.queue = append(s.queue, d); !s.pumping {
			s.pumping = true
			go s.pump()
		}
	}
}

func (s *subscriber) evict() {
	c := s.conn
	c.server.stats.evictedClients.Add(1)
	c.server.logger.Warn("closed a subscriber's connection that fell too far behind with its messages", "client", c.socket.RemoteAddr())
	c.kill()
}

// take returns the oldest messages, up to the one that reaches so many bytes.
func (s *subscriber) take(bytes int) (taken []delivery) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for bytes > 0 && len(s.queue) > 0 {
		d := s.queue[0]
		s.queue[0], s.queue = delivery{}, s.queue[1:]
		taken, bytes, s.queuedBytes = append(taken, d), bytes-d.size(), s.queuedBytes-d.size()
	}
	return taken
}

// forget drops the waiting messages of subscriptions that have ended.
func (s *subscriber) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = slices.DeleteFunc(s.queue, func(d delivery) bool {
		name := d.channel
		if d.kind == pubsub.ByPattern {
			name = d.pattern
		}
		ended := !s.has(d.kind, name)
		if ended {
			s.queuedBytes -= d.size()
		}
		return ended
	})
}

func (s *subscriber) keepPumping() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pumping = len(s.queue) > 0; !s.pumping {
		s.queue = nil
	}
	return s.pumping
}

// pump renders only as fast as the client reads, so a backlog stays in the queue, where it is shared.
func (s *subscriber) pump() {
	c := s.conn
	var out reply.Writer
	for s.keepPumping() && c.socket.AwaitUnsentBelow(writeBytes) == nil {
		for c.server.warden.overflowing() && c.life.Err() == nil {
			c.awaitReview()
		}
		s.turn.Lock()
		out.Reset()
		out.RESP3 = s.resp3
		for _, d := range s.take(writeBytes) {
			d.render(&out)
		}
		_, _ = c.socket.Write(out.Bytes()) // The next wait reports a failure.
		s.turn.Unlock()
	}
}

func (s *subscriber) hold() {
	if !s.held {
		s.turn.Lock()
		s.held = true
	}
}

// holdMessagesForRound puts the round's replies ahead of the messages that it publishes to its own
// connection, as Redis does. A round that can block must let messages pass.
func (c *connection) holdMessagesForRound() {
	if c.subscriber != nil && !slices.ContainsFunc(c.round.slots, slot.blocking) {
		c.subscriber.hold()
	}
}

// holdMessages keeps the pump off the wire until the end of the connection's step, and puts the
// messages so far ahead of the next reply. Those that would split a transaction's reply wait.
func (c *connection) holdMessages() {
	s := c.subscriber
	if s == nil {
		return
	}
	s.hold()
	if !c.transaction.committed {
		for _, d := range s.take(c.server.limits.unsentBytes) {
			d.render(&c.out)
			c.flushIfFull()
		}
	}
}

// releaseMessages sends the replies that later messages must follow.
func (c *connection) releaseMessages() {
	s := c.subscriber
	if s == nil || !s.held {
		return
	}
	c.settle()
	c.publish()
	c.send()
	if c.closing {
		c.dropSubscriptions()
	}
	if s.total() == 0 {
		s.take(c.server.limits.unsentBytes)
		c.subscriber = nil
	}
	s.resp3, s.held = c.out.RESP3, false
	s.turn.Unlock()
}
