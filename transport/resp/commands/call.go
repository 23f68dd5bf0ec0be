// Package commands implements the commands that a node answers by itself, and says how a connection treats each command.
//
// Every command is described in the state machine's table, since scripts must know the same commands
// on all nodes. One that is not replicated, or is special to a connection, also has a row in behaviour.go.
package commands

import (
	"context"
	"net"
	"time"

	"raftlist/fsm/pubsub"
	"raftlist/fsm/reply"
	"raftlist/transport/resp/shard"
)

// Call is all that a handler may touch: its connection, part by part, and the node. A connection keeps one for all its commands.
type Call struct {
	ID uint64
	// Out discards while the command is one that gets no reply.
	Out     *reply.Writer
	Profile *Profile

	Socket        Socket
	Login         Login
	Pipeline      Pipeline
	Transaction   Transaction
	Subscriptions Subscriptions
	Monitor       Monitor
	// Publish brings the connection's Listing up to date, and Self has it.
	Publish func()
	Self    Client

	Node *Node
	// Shard is nil unless the client came by the cluster port.
	Shard shard.Source
}

// Profile is what a client has set for its connection.
type Profile struct {
	Name, Library, LibraryVersion string
	DB                            int
	ReadOnly, Tracking            bool
	Monitoring                    bool
	NoEvict, NoTouch              bool
	Replies                       ReplyMode
	// Last is the latest command, or nil.
	Last *Command
}

// Socket is the connection's two ends.
type Socket interface {
	LocalAddr() net.Addr
	RemoteAddr() net.Addr
	// Life ends when the connection is killed or the server stops.
	Life() context.Context
	// HangUp ends the connection after the command's reply.
	HangUp()
}

// Login is whether the client has given the password. Without one it is always authenticated.
type Login interface {
	Authenticated() bool
	LogIn()
	LogOut()
}

// Pipeline is the way to the cluster, and to the client.
type Pipeline interface {
	// Ask runs an internal command in the cluster and returns its reply, or nil if the connection closed first.
	Ask(name string, args ...[]byte) (rendered []byte)
	// Stream sends the replies so far, and waits until the client has taken most of them.
	Stream() error
}

// Transaction is what the connection queues between MULTI and EXEC.
type Transaction interface {
	Open() bool
	// Running reports whether the command at hand is one that EXEC runs.
	Running() bool
	Begin()
	// Drop ends the transaction, if there is one, and the watch.
	Drop()
}

// Subscriptions write their own replies, because those have their places among the messages.
type Subscriptions interface {
	// OnlyListens reports whether the client takes every reply for a message, as in RESP2 once subscribed.
	OnlyListens() bool
	// Add and Remove confirm each name with verb. Remove with no names removes all of the kind.
	Add(kind pubsub.TopicKind, verb string, names []string)
	Remove(kind pubsub.TopicKind, verb string, names []string)
	// Clear confirms nothing. It reports false if it has answered with an error.
	Clear() bool
}

// Monitor is the connection's watch on the node's commands.
type Monitor interface {
	Start()
	// Stop does nothing if there is no watch.
	Stop()
}

// Run answers a command that has a handler, and counts it.
func (c *Call) Run(command *Command, args [][]byte) {
	began, start := time.Now(), len(c.Out.Bytes())
	command.run(c, args)
	took, replies := time.Since(began), c.Out.Bytes()
	command.Stats.Record(took, replies[min(start, len(replies)):])
	if c.Node.IsSlow(took) && !command.Has(streams) {
		c.NoteSlow(command.withoutSecrets(args), took)
	}
}
