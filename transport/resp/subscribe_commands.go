package resp

import (
	"maps"
	"slices"
)

// onlyListens reports whether the client takes every reply for a message, as in RESP2 once subscribed.
func (c *connection) onlyListens() bool { return c.subscriber.total() > 0 && !c.out.RESP3 }

func (c *connection) subscribe(args [][]byte)    { c.addTopics(byChannel, "subscribe", args[1:]) }
func (c *connection) psubscribe(args [][]byte)   { c.addTopics(byPattern, "psubscribe", args[1:]) }
func (c *connection) unsubscribe(args [][]byte)  { c.removeTopics(byChannel, "unsubscribe", args[1:]) }
func (c *connection) punsubscribe(args [][]byte) { c.removeTopics(byPattern, "punsubscribe", args[1:]) }

func (c *connection) addTopics(kind topicKind, verb string, args [][]byte) {
	if c.subscriber == nil {
		c.subscriber = &subscriber{conn: c, names: [topicKinds]map[string]struct{}{{}, {}}}
		c.holdMessages()
	}
	s, names, fresh := c.subscriber, texts(args), map[string]struct{}{}
	for _, name := range names {
		if _, has := s.names[kind][name]; !has {
			fresh[name] = struct{}{}
		}
	}
	if problem := c.server.hub.add(s, kind, fresh, &c.limits); problem != "" {
		c.out.Error(problem)
		return
	}
	for _, name := range names {
		s.names[kind][name] = struct{}{}
		c.confirm(verb, name)
	}
}

func (c *connection) removeTopics(kind topicKind, verb string, args [][]byte) {
	names := texts(args)
	if len(names) == 0 && c.subscriber != nil {
		names = slices.Sorted(maps.Keys(c.subscriber.names[kind]))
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
}

func (c *connection) removeTopic(kind topicKind, name string) {
	s := c.subscriber
	if _, has := s.names[kind][name]; has {
		delete(s.names[kind], name)
		c.server.hub.remove(s, kind, name)
	}
}

func (c *connection) dropSubscriptions() {
	if c.subscriber == nil {
		return
	}
	for kind := range topicKinds {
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
