package resp

import (
	"slices"
	"time"

	"raftlist/fsm/pubsub"
)

// isReplicated is false for Sentinel's channels. Clients listen there to find a working node, so they cannot need a majority.
func isReplicated(kind pubsub.TopicKind, name string) bool {
	switch name {
	case "+switch-master", "+reset-master", "+sentinel", "+slave", "+reboot", "+sdown", "-sdown", "+odown", "-odown",
		"+slave-reconf-done", "+replica-reconf-done", "+failover-end", "+convert-to-slave", "+role-change", "-role-change":
		return kind == pubsub.ByPattern
	}
	return true
}

func replicatedNames(kind pubsub.TopicKind, names []string) (args [][]byte) {
	for _, name := range names {
		if isReplicated(kind, name) {
			args = append(args, []byte(name))
		}
	}
	return args
}

// join gives new subscriptions their place in the log. It reports false if it has answered with an error.
func (c *connection) join(kind pubsub.TopicKind, names []string) bool {
	args := replicatedNames(kind, names)
	return len(args) == 0 || c.changeSubscriptions([...]string{pubsub.ByChannel: pubsub.AddChannels, pubsub.ByPattern: pubsub.AddPatterns}[kind], args)
}

// leave ends subscriptions in the log, and waits until the messages before that place are queued: the
// leader's answer can be ahead of this node. It reports false if it has answered with an error.
func (c *connection) leave(kind pubsub.TopicKind, names []string) bool {
	args := replicatedNames(kind, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !c.subscriber.has(kind, name) }))
	if len(args) == 0 {
		return true
	}
	if !c.changeSubscriptions([...]string{pubsub.ByChannel: pubsub.RemoveChannels, pubsub.ByPattern: pubsub.RemovePatterns}[kind], args) {
		return false
	}
	select {
	case <-c.subscriber.left:
		return true
	case <-time.After(c.limits.catchUp):
	case <-c.life.Done():
	}
	c.out.Error(errUncertain)
	c.closing, c.garbled = true, true
	return false
}

// changeSubscriptions hangs up if the cluster does not answer. Clients tend to
// overlook a subscriber's errors, but they subscribe again after a disconnect.
func (c *connection) changeSubscriptions(command string, names [][]byte) bool {
	c.addPrivate(command, names...)
	rendered := c.awaitPrivate()
	if string(rendered) == "+OK\r\n" {
		return true
	}
	c.out.Raw(rendered)
	if c.failure.active() {
		c.closing, c.garbled = true, true
	}
	return false
}
