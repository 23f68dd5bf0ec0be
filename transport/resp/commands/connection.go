package commands

import (
	"bytes"
	"math"

	"raftlist/fsm/entry"
	"raftlist/fsm/pubsub"
	"raftlist/transport/resp/hub"
)

const errNoSuchDatabase = "ERR DB index is out of range"

func ping(c *Call, args [][]byte) {
	switch {
	case len(args) > 2:
		c.Out.Error("ERR wrong number of arguments for 'ping' command")
	case c.Subscriptions.OnlyListens():
		hub.StartPush(c.Out, 2, "pong")
		c.Out.Bulk(bytes.Join(args[1:], nil))
	case len(args) == 2:
		c.Out.Bulk(args[1])
	default:
		c.Out.Status("PONG")
	}
}

func echo(c *Call, args [][]byte) { c.Out.Bulk(args[1]) }

func selectDatabase(c *Call, args [][]byte) {
	db, problem := parseDatabase(args[1])
	if problem == "" {
		c.Profile.DB = db
	}
	finish(c, problem)
}

func parseSelect(args [][]byte) (db int, ok bool) {
	db, problem := parseDatabase(args[1])
	return db, problem == ""
}

func parseDatabase(arg []byte) (db int, problem string) {
	switch n, ok := parseInteger(arg); {
	case !ok:
		return 0, errNotInteger
	case n < math.MinInt32 || n > math.MaxInt32:
		return 0, "ERR value is out of range, value must between -2147483648 and 2147483647"
	case n < 0 || n >= entry.Databases:
		return 0, errNoSuchDatabase
	default:
		return int(n), ""
	}
}

func quit(c *Call, _ [][]byte) {
	c.Out.OK()
	c.Socket.HangUp()
}

func reset(c *Call, _ [][]byte) {
	if !c.Subscriptions.Clear() {
		return
	}
	c.Transaction.Drop()
	c.Monitor.Stop()
	c.Login.LogOut()
	if c.Profile.Replies == repliesOff {
		c.Out.Discard = false
	}
	*c.Profile = Profile{Library: c.Profile.Library, LibraryVersion: c.Profile.LibraryVersion, Last: c.Profile.Last}
	c.Out.RESP3 = false
	c.Out.Status("RESET")
}

// allowLocalReads changes nothing on the cluster port. Clients send READONLY there
// unasked, and also to the master, whose reads they count on to be current.
func allowLocalReads(c *Call, _ [][]byte) {
	c.Profile.ReadOnly = c.Shard == nil
	c.Out.OK()
}

func forbidLocalReads(c *Call, _ [][]byte) {
	c.Profile.ReadOnly = false
	c.Out.OK()
}

func multi(c *Call, _ [][]byte) {
	if c.Transaction.Open() {
		c.Out.Error("ERR MULTI calls can not be nested")
		return
	}
	c.Transaction.Begin()
	c.Out.OK()
}

func discard(c *Call, _ [][]byte) {
	if !c.Transaction.Open() {
		c.Out.Error("ERR DISCARD without MULTI")
		return
	}
	c.Transaction.Drop()
	c.Out.OK()
}

func subscribe(kind pubsub.TopicKind, verb string) handler {
	return func(c *Call, args [][]byte) { c.Subscriptions.Add(kind, verb, texts(args[1:])) }
}

func subscribeToShards(c *Call, args [][]byte) {
	if c.Transaction.Running() {
		c.Out.Error("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client")
		return
	}
	c.Subscriptions.Add(pubsub.ByShard, "ssubscribe", texts(args[1:]))
}

func unsubscribe(kind pubsub.TopicKind, verb string) handler {
	return func(c *Call, args [][]byte) { c.Subscriptions.Remove(kind, verb, texts(args[1:])) }
}

func texts(args [][]byte) []string {
	all := make([]string, len(args))
	for i, arg := range args {
		all[i] = string(arg)
	}
	return all
}
