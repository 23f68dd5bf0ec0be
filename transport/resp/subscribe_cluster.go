package resp

import (
	"slices"
	"time"

	"raftlist/fsm"
)

// isReplicated is false for Sentinel's channels. Clients listen there to find a working node, so they cannot need a majority.
func isReplicated(kind fsm.TopicKind, name string) bool {
	switch name {
	case "+switch-master", "+reset-master", "+sentinel", "+slave", "+reboot", "+sdown", "-sdown", "+odown", "-odown",
		"+slave-reconf-done", "+replica-reconf-done", "+failover-end", "+convert-to-slave", "+role-change", "-role-change":
		return kind == fsm.ByPattern
	}
	return true
}

func replicatedNames(kind fsm.TopicKind, names []string) (args [][]byte) {
	for _, name := range names {
		if isReplicated(kind, name) {
			args = append(args, []byte(name))
		}
	}
	return args
}

// join gives new subscriptions their place in the log. It reports false if it has answered with an error.
func (c *connection) join(kind fsm.TopicKind, names []string) bool {
	args := replicatedNames(kind, names)
	return len(args) == 0 || c.changeSubscriptions([...]string{fsm.ByChannel: fsm.AddChannels, fsm.ByPattern: fsm.AddPatterns}[kind], args)
}

// leave ends subscriptions in the log, and waits until the messages before that place are queued: the
// leader's answer can be ahead of this node. It reports false if it has answered with an error.
func (c *connection) leave(kind fsm.TopicKind, names []string) bool {
	args := replicatedNames(kind, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !c.subscriber.has(kind, name) }))
	if len(args) == 0 {
		return true
	}
	if !c.changeSubscriptions([...]string{fsm.ByChannel: fsm.RemoveChannels, fsm.ByPattern: fsm.RemovePatterns}[kind], args) {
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
