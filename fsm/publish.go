package fsm

import "raftlist/fsm/glob"

// Internal commands by which a connection's subscriptions reach the cluster. Each takes names, and replies OK or an error.
const (
	AddChannels    = "raftlist.subscribe"
	AddPatterns    = "raftlist.psubscribe"
	RemoveChannels = "raftlist.unsubscribe"
	RemovePatterns = "raftlist.punsubscribe"
)

// These limits change results, so changing one means a new version, and a place in its rules.
const (
	maxSubscriptionBytes = 256 << 20
	maxPatterns          = 16384
	// maxMatchWork bounds the length of a channel times that of all patterns, which is what matching can cost.
	maxMatchWork = 1 << 26
	// messageSteps is charged for a message beside a step for each byte, since it is kept until its entry ends.
	messageSteps = 128
)

var publishCommands = []*Command{
	{Name: "publish", Arity: 3, Flags: Fast, Group: "pubsub", run: publish,
		Syntax: "channel message", Summary: "Sends a message to the subscribers on all nodes, and returns their number."},
	{Name: "pubsub", Arity: -2, Group: "pubsub", Summary: "Inspects the subscriptions on all nodes.", Subcommands: []*Command{
		{Name: "pubsub|channels", Arity: -2, Group: "pubsub", run: listChannels,
			Syntax: "[pattern]", Summary: "Lists the channels that have subscribers on any node."},
		{Name: "pubsub|numsub", Arity: -2, Group: "pubsub", run: countSubscribers,
			Syntax: "[channel [channel ...]]", Summary: "Counts each channel's subscribers on all nodes, without those to patterns."},
		{Name: "pubsub|numpat", Arity: 2, Group: "pubsub", run: countPatterns,
			Summary: "Counts the different patterns that have subscribers on any node."},
		helpRow("pubsub", "pubsub"),
	}},
	{Name: AddChannels, Arity: -2, Flags: Internal, run: func(c *call) { subscribe(c, ByChannel) }},
	{Name: AddPatterns, Arity: -2, Flags: Internal, run: func(c *call) { subscribe(c, ByPattern) }},
	{Name: RemoveChannels, Arity: -2, Flags: Internal, run: func(c *call) { unsubscribe(c, ByChannel) }},
	{Name: RemovePatterns, Arity: -2, Flags: Internal, run: func(c *call) { unsubscribe(c, ByPattern) }},
}

func publish(c *call) {
	all, channel := c.machine.subscriptions, string(c.args[1])
	if all.patternBytes*int64(len(channel)) > maxMatchWork {
		c.meetLimit("ERR the channel's name is too long to match against all subscribed patterns; use a shorter one")
		return
	}
	receivers, heard := 0, false
	reach := func(l listeners) {
		receivers += l.present(c.machine.members)
		// An absent node is not counted, but delivers the message if it catches up.
		for node := range l {
			heard = true
			all.notify(node)
		}
	}
	direct, _ := all.topics[ByChannel].Get(channel)
	reach(direct)
	all.topics[ByPattern].Scan(func(pattern string, l listeners) bool {
		matcher := glob.New(pattern)
		if matcher.MatchChannel(channel) {
			reach(l)
		}
		c.spend(1 + matcher.Steps())
		c.weigh(2 * listedSteps)
		return true
	})
	if heard {
		c.spend(messageSteps + len(channel) + len(c.args[2]))
		if all.log != nil {
			all.log.Bytes += int64(messageSteps + len(channel) + len(c.args[2]))
		}
		all.events = append(all.events, Event{Kind: Published, Channel: channel, Message: string(c.args[2])})
	}
	c.out.Int(int64(receivers))
}

func subscribe(c *call, kind TopicKind) {
	all, event := c.machine.subscriptions, c.subscriptionEvent(Subscribed, kind)
	bytes, topics := all.bytes, all.topics[kind].Len()
	for _, name := range event.Names {
		bytes += subscriptionCost(name)
		if _, known := all.topics[kind].Get(name); !known {
			topics++
		}
	}
	switch {
	case bytes > maxSubscriptionBytes:
		c.out.Error("ERR the cluster's subscriptions can take at most 256 MiB; unsubscribe from some")
	case kind == ByPattern && topics > maxPatterns:
		c.out.Error("ERR the cluster takes at most 16384 patterns; use fewer")
	default:
		for _, name := range event.Names {
			all.add(c.client, topic{kind, name})
		}
		all.events = append(all.events, event)
		c.out.OK()
	}
}

func unsubscribe(c *call, kind TopicKind) {
	all, event := c.machine.subscriptions, c.subscriptionEvent(Unsubscribed, kind)
	for _, name := range event.Names {
		all.remove(c.client, topic{kind, name})
	}
	all.events = append(all.events, event)
	all.notify(c.client.node)
	c.out.OK()
}

func (c *call) subscriptionEvent(what EventKind, kind TopicKind) Event {
	event := Event{Kind: what, Node: c.client.node, Conn: c.client.conn, Topics: kind}
	for _, name := range c.args[1:] {
		event.Names = append(event.Names, string(name))
	}
	return event
}

func listChannels(c *call) {
	if len(c.args) > 3 {
		c.out.Error("ERR unknown subcommand or wrong number of arguments for '" + string(c.args[1]) + "'. Try PUBSUB HELP.")
		return
	}
	matcher, all := c.matcher(string(c.args[len(c.args)-1])), len(c.args) == 2
	var channels []string
	for _, name := range c.activeTopics(ByChannel) {
		if c.spend(len(name)); all || matcher.MatchChannel(name) {
			channels = append(channels, name)
		}
	}
	if c.matchedAll(matcher) {
		c.writeKeyNames(channels)
	}
}

func countSubscribers(c *call) {
	c.out.Array(2 * len(c.args[2:]))
	for _, channel := range c.args[2:] {
		l, _ := c.machine.subscriptions.topics[ByChannel].Get(string(channel))
		c.weigh(4 * treeSteps(c.machine.subscriptions.topics[ByChannel].Len()))
		c.out.Bulk(channel)
		c.out.Int(int64(l.present(c.machine.members)))
	}
}

func countPatterns(c *call) { c.out.Int(int64(len(c.activeTopics(ByPattern)))) }

// activeTopics returns, in order, the names with a subscriber on a node that is not absent.
func (c *call) activeTopics(kind TopicKind) (names []string) {
	topics := &c.machine.subscriptions.topics[kind]
	c.spend(topics.Len())
	c.weigh(topics.Len() * 2 * listedSteps)
	topics.Scan(func(name string, l listeners) bool {
		if l.present(c.machine.members) > 0 {
			names = append(names, name)
		}
		return true
	})
	return names
}
