// Package read answers reads without the log. It promises nothing: what it leaves unanswered is submitted like a write.
//
// A node's reads wait in a Queue, and go to the leader a round at a time. The leader answers a round
// once it has confirmed its term with a quorum. The steps take no goroutine or clock, and are safe at any pace;
// Queue.Serve and Round.Serve only wait between them.
package read

import (
	"context"
	"sync/atomic"
	"time"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/node/replica"
	"raftlist/transport/resp/session"
)

const (
	// timeout is how long reads wait for the leader or a quorum before they go through the log instead.
	timeout = 200 * time.Millisecond
	// Larger pipelines of reads go through the log, which shares its room fairly.
	maxQueryBytes = 16 << 10
)

// Replica is the node's copy of the state.
type Replica interface {
	Lock() replica.State
	LockAfter(ctx context.Context, index uint64) (replica.State, bool)
	Summary() *replica.Summary
}

// History is what a connection has sent through the log. See outbox.Session for the methods.
type History interface {
	Settled() bool
	CaughtUp(applied entry.BatchID) bool
	Follows(applied entry.BatchID) bool
}

// Reader takes the reads of one node's connections.
type Reader struct {
	self    uint64
	replica Replica
	queue   atomic.Pointer[Queue]
}

// NewReader returns a reader that has no way to the leader yet.
func NewReader(self uint64, replica Replica) *Reader { return &Reader{self: self, replica: replica} }

// Connected reports whether there is a way to the leader.
func (r *Reader) Connected() bool { return r.queue.Load() != nil }

// Client is one connection's use of the reader. One goroutine uses it.
type Client struct {
	reader  *Reader
	history History
	answers chan session.Result
}

// Client returns the client for a new connection.
func (r *Reader) Client(history History) Client { return Client{reader: r, history: history} }

// Query implements session.Session.
func (c *Client) Query(ops entry.Ops) session.Result {
	if answer := c.Ask(ops); answer != nil {
		return <-answer
	}
	return session.Result{}
}

// Ask begins a Query. It returns nil if the ops have to go through the log.
func (c *Client) Ask(ops entry.Ops) <-chan session.Result {
	queue := c.reader.queue.Load()
	if queue == nil || len(ops) > maxQueryBytes || !c.history.Settled() {
		return nil
	}
	if c.answers == nil {
		c.answers = make(chan session.Result, 1)
	}
	if !queue.add(ops, c.answers) {
		return nil
	}
	return c.answers
}

// ReadLocally implements session.Session. An idle follower applies late, and tools such as redis-cli --bigkeys
// ask for local reads by themselves. So while there is a leader, it answers until this node has what it acknowledged.
func (c *Client) ReadLocally(ops entry.Ops) (result session.Result) {
	state := c.reader.replica.Lock()
	defer state.Unlock()
	applied := state.Machine.Member(c.reader.self).Last
	if c.history.CaughtUp(applied) && (c.history.Follows(applied) || !c.reader.Connected()) {
		var out reply.Writer
		result.Done, _ = state.Machine.ReadLocally(ops, state.Now(), &out)
		result.Replies, result.Tail = fsm.RepliesSince(&out, reply.Mark{})
	}
	return result
}
