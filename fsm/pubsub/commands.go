package pubsub

import (
	"raftlist/fsm/command"
	"raftlist/fsm/glob"
)

// Internal commands by which a connection's subscriptions reach the cluster. Each takes names, and replies OK or an error.
const (
	AddChannels    = "raftlist.subscribe"
	AddPatterns    = "raftlist.psubscribe"
	AddShards      = "raftlist.ssubscribe"
	RemoveChannels = "raftlist.unsubscribe"
	RemovePatterns = "raftlist.punsubscribe"
	RemoveShards   = "raftlist.sunsubscribe"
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

// Module returns the commands.
func (all *Subscriptions) Module() command.Module {
	return command.Module{Rows: []*command.Row{
		{Name: "publish", Arity: 3, Flags: command.Fast, Group: "pubsub", Run: on(ByChannel, all.publish),
			Syntax: "channel message", Summary: "Sends a message to the subscribers on all nodes, and returns their number."},
		{Name: "spublish", Arity: 3, Flags: command.Fast, Group: "pubsub", Since: 2, Run: on(ByShard, all.publish),
			Syntax: "shardchannel message", Summary: "Is PUBLISH for a shard channel, which only SSUBSCRIBE hears."},
		{Name: "pubsub", Arity: -2, Group: "pubsub", Summary: "Inspects the subscriptions on all nodes.", Subcommands: []*command.Row{
			{Name: "pubsub|channels", Arity: -2, Group: "pubsub", Run: on(ByChannel, all.listChannels),
				Syntax: "[pattern]", Summary: "Lists the channels that have subscribers on any node."},
			{Name: "pubsub|numsub", Arity: -2, Group: "pubsub", Run: on(ByChannel, all.countSubscribers),
				Syntax: "[channel [channel ...]]", Summary: "Counts each channel's subscribers on all nodes, without those to patterns."},
			{Name: "pubsub|numpat", Arity: 2, Group: "pubsub", Run: all.countPatterns,
				Summary: "Counts the different patterns that have subscribers on any node."},
			{Name: "pubsub|shardchannels", Arity: -2, Group: "pubsub", Since: 2, Run: on(ByShard, all.listChannels),
				Syntax: "[pattern]", Summary: "Lists the shard channels that have subscribers on any node."},
			{Name: "pubsub|shardnumsub", Arity: -2, Group: "pubsub", Since: 2, Run: on(ByShard, all.countSubscribers),
				Syntax: "[shardchannel [shardchannel ...]]", Summary: "Counts each shard channel's subscribers on all nodes."},
			command.HelpRow("pubsub", "pubsub"),
		}},
		{Name: AddChannels, Arity: -2, Flags: command.Internal, Run: on(ByChannel, all.subscribe)},
		{Name: AddPatterns, Arity: -2, Flags: command.Internal, Run: on(ByPattern, all.subscribe)},
		{Name: AddShards, Arity: -2, Flags: command.Internal, Since: 2, Run: on(ByShard, all.subscribe)},
		{Name: RemoveChannels, Arity: -2, Flags: command.Internal, Run: on(ByChannel, all.unsubscribe)},
		{Name: RemovePatterns, Arity: -2, Flags: command.Internal, Run: on(ByPattern, all.unsubscribe)},
		{Name: RemoveShards, Arity: -2, Flags: command.Internal, Since: 2, Run: on(ByShard, all.unsubscribe)},
	}}
}

// on binds a handler to a kind of topic.
func on(kind TopicKind, run func(*command.Call, TopicKind)) func(*command.Call) {
	return func(c *command.Call) { run(c, kind) }
}

func (all *Subscriptions) publish(c *command.Call, kind TopicKind) {
	channel := string(c.Args[1])
	if kind == ByChannel && all.patternBytes*int64(len(channel)) > maxMatchWork {
		c.MeetLimit("ERR the channel's name is too long to match against all subscribed patterns; use a shorter one")
		return
	}
	receivers, heard := 0, false
	reach := func(l listeners) {
		receivers += all.present(l)
		// An absent node is not counted, but delivers the message if it catches up.
		for node := range l {
			heard = true
			all.notify(node)
		}
	}
	direct, _ := all.topics[kind].Get(channel)
	reach(direct)
	if kind == ByChannel {
		all.topics[ByPattern].Scan(func(pattern string, l listeners) bool {
			matcher := glob.New(pattern)
			if matcher.MatchChannel(channel) {
				reach(l)
			}
			c.Spend(1 + matcher.Steps())
			c.Weigh(2 * command.ListedSteps)
			return true
		})
	}
	if heard {
		c.Spend(messageSteps + len(channel) + len(c.Args[2]))
		if all.log != nil {
			all.log.Bytes += int64(messageSteps + len(channel) + len(c.Args[2]))
		}
		all.events = append(all.events, Event{Kind: Published, Topics: kind, Channel: channel, Message: string(c.Args[2])})
	}
	c.Out.Int(int64(receivers))
}

func (all *Subscriptions) subscribe(c *command.Call, kind TopicKind) {
	event := subscriptionEvent(c, Subscribed, kind)
	bytes, topics := all.bytes, all.topics[kind].Len()
	for _, name := range event.Names {
		bytes += subscriptionCost(name)
		if _, known := all.topics[kind].Get(name); !known {
			topics++
		}
	}
	switch {
	case bytes > maxSubscriptionBytes:
		c.Out.Error("ERR the cluster's subscriptions can take at most 256 MiB; unsubscribe from some")
	case kind == ByPattern && topics > maxPatterns:
		c.Out.Error("ERR the cluster takes at most 16384 patterns; use fewer")
	default:
		for _, name := range event.Names {
			all.add(c.Client, topic{kind, name})
		}
		all.events = append(all.events, event)
		c.Out.OK()
	}
}

func (all *Subscriptions) unsubscribe(c *command.Call, kind TopicKind) {
	event := subscriptionEvent(c, Unsubscribed, kind)
	for _, name := range event.Names {
		all.remove(c.Client, topic{kind, name})
	}
	all.events = append(all.events, event)
	all.notify(c.Client.Node)
	c.Out.OK()
}

func subscriptionEvent(c *command.Call, what EventKind, kind TopicKind) Event {
	event := Event{Kind: what, Node: c.Client.Node, Conn: c.Client.Conn, Topics: kind}
	for _, name := range c.Args[1:] {
		event.Names = append(event.Names, string(name))
	}
	return event
}

func (all *Subscriptions) listChannels(c *command.Call, kind TopicKind) {
	if len(c.Args) > 3 {
		c.Out.Error("ERR unknown subcommand or wrong number of arguments for '" + string(c.Args[1]) + "'. Try PUBSUB HELP.")
		return
	}
	matcher, every := c.Matcher(string(c.Args[len(c.Args)-1])), len(c.Args) == 2
	var channels []string
	for _, name := range all.activeTopics(c, kind) {
		if c.Spend(len(name)); every || matcher.MatchChannel(name) {
			channels = append(channels, name)
		}
	}
	if c.MatchedAll(matcher) {
		c.WriteStrings(channels)
	}
}

func (all *Subscriptions) countSubscribers(c *command.Call, kind TopicKind) {
	c.Out.Array(2 * len(c.Args[2:]))
	for _, channel := range c.Args[2:] {
		l, _ := all.topics[kind].Get(string(channel))
		c.Weigh(4 * command.TreeSteps(all.topics[kind].Len()))
		c.Out.Bulk(channel)
		c.Out.Int(int64(all.present(l)))
	}
}

func (all *Subscriptions) countPatterns(c *command.Call) {
	c.Out.Int(int64(len(all.activeTopics(c, ByPattern))))
}

// activeTopics returns, in order, the names with a subscriber on a node that is not absent.
func (all *Subscriptions) activeTopics(c *command.Call, kind TopicKind) (names []string) {
	topics := &all.topics[kind]
	c.Spend(topics.Len())
	c.Weigh(topics.Len() * 2 * command.ListedSteps)
	topics.Scan(func(name string, l listeners) bool {
		if all.present(l) > 0 {
			names = append(names, name)
		}
		return true
	})
	return names
}
