package resp

import (
	"maps"
	"slices"

	"raftlist/fsm/pubsub"
)

// onlyListens reports whether the client takes every reply for a message, as in RESP2 once subscribed.
func (c *connection) onlyListens() bool { return c.subscriber.total() > 0 && !c.out.RESP3 }

func (c *connection) subscribe(args [][]byte)  { c.addTopics(pubsub.ByChannel, "subscribe", args[1:]) }
func (c *connection) psubscribe(args [][]byte) { c.addTopics(pubsub.ByPattern, "psubscribe", args[1:]) }
func (c *connection) unsubscribe(args [][]byte) {
	c.removeTopics(pubsub.ByChannel, "unsubscribe", args[1:])
}
func (c *connection) punsubscribe(args [][]byte) {
	c.removeTopics(pubsub.ByPattern, "punsubscribe", args[1:])
}

func (c *connection) addTopics(kind pubsub.TopicKind, verb string, args [][]byte) {
	if c.subscriber == nil {
		c.subscriber = &subscriber{conn: c, names: [pubsub.TopicKinds]map[string]struct{}{{}, {}}, left: make(chan struct{}, 1)}
		c.holdMessages()
	}
	s, names, fresh := c.subscriber, texts(args), map[string]struct{}{}
	for _, name := range names {
		if !s.has(kind, name) {
			fresh[name] = struct{}{}
		}
	}
	if problem := c.server.hub.add(s, kind, fresh, &c.limits); problem != "" {
		c.out.Error(problem)
		return
	}
	if !c.join(kind, slices.Sorted(maps.Keys(fresh))) {
		for name := range fresh {
			c.server.hub.remove(s, kind, name)
		}
		s.forget()
		return
	}
	for _, name := range names {
		s.names[kind][name] = struct{}{}
		c.confirm(verb, name)
	}
}

func (c *connection) removeTopics(kind pubsub.TopicKind, verb string, args [][]byte) {
	names := texts(args)
	if len(names) == 0 {
		names = c.subscriber.sorted(kind)
	}
	if !c.leave(kind, names) {
		return
	}
	if len(names) == 0 {
		startPush(&c.out, 3, verb)
		c.out.Null()
		c.out.Int(int64(c.subscriber.total()))
	}
	for _, name := range names {
		if c.subscriber != nil {
			c.removeTopic(kind, name)
			c.holdMessages() // No message may follow the confirmation.
		}
		c.confirm(verb, name)
	}
	if c.subscriber != nil && c.transaction.committed {
		c.subscriber.forget() // They could not be put ahead of the confirmation.
	}
}

// unsubscribeFromAll confirms nothing. It reports false if it has answered with an error.
func (c *connection) unsubscribeFromAll() bool {
	for kind := range pubsub.TopicKinds {
		if !c.leave(kind, c.subscriber.sorted(kind)) {
			return false
		}
	}
	c.dropSubscriptions()
	c.holdMessages()
	return true
}

func (s *subscriber) sorted(kind pubsub.TopicKind) []string {
	if s == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(s.names[kind]))
}

func (c *connection) removeTopic(kind pubsub.TopicKind, name string) {
	s := c.subscriber
	if s.has(kind, name) {
		delete(s.names[kind], name)
		c.server.hub.remove(s, kind, name)
	}
}

// dropSubscriptions acts on this node only. The cluster drops them when the session closes.
func (c *connection) dropSubscriptions() {
	if c.subscriber == nil {
		return
	}
	for kind := range pubsub.TopicKinds {
		for name := range c.subscriber.names[kind] {
			c.removeTopic(kind, name)
		}
	}
}

func (c *connection) confirm(verb, name string) {
	startPush(&c.out, 3, verb)
	c.out.BulkString(name)
	c.out.Int(int64(c.subscriber.total()))
	c.flushIfFull()
}

func texts(args [][]byte) []string {
	all := make([]string, len(args))
	for i, arg := range args {
		all[i] = string(arg)
	}
	return all
}
