package route

import (
	"net"
	"slices"
	"sync"

	"raftlist/node/link"
	"raftlist/node/read"
	"raftlist/node/write"
)

type message struct {
	kind    byte
	payload []byte
}

// simConn is one end of a link, with what it has sent that has yet to arrive.
type simConn struct {
	peer   uint64
	sent   []message
	closed bool
	// deaf says that the other end reads no more.
	deaf bool
	// sending lets a read that waited on a goroutine of its own send, as on a real link.
	sending sync.Mutex
}

func (c *simConn) Peer() uint64 { return c.peer }

func (c *simConn) Send(kind byte, payload []byte) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if c.closed {
		return net.ErrClosed
	}
	if !c.deaf {
		c.sent = append(c.sent, message{kind, payload})
	}
	return nil
}

func (c *simConn) Close() error {
	c.closed = true
	return nil
}

// simLink has the follower's end, up, and the leader's, down. Each end learns of the other's
// closing by itself, and may still be given what was on its way.
type simLink struct {
	follower, leader *simNode
	up, down         *simConn
	end              followerEnd
	// unreliable says that a batch was lost or out of order. A real link would have failed, so this one must in the end.
	unreliable bool
}

func (c *cluster) dial(n, leader *simNode) {
	l := &simLink{follower: n, leader: leader, up: &simConn{peer: leader.id}, down: &simConn{peer: n.id}}
	l.end = followerEnd{n.outbox, read.NewFollower(n.id, n, l.up), nil}
	leader.followers.Add(l.down)
	c.links, n.uplink, n.queue = append(c.links, l), l, n.reader.Connect(l.end.reads)
	c.check(write.Forwarder{Outbox: n.outbox, Leader: l.up}.Resume())
}

func (c *cluster) flush(n *simNode) {
	if n.uplink != nil {
		_ = write.Forwarder{Outbox: n.outbox, Leader: n.uplink.up}.Flush() // The router finds the link closed.
	}
}

func (l *simLink) toLeader(m message) {
	round, ok := l.leader.end.handle(l.down, m.kind, m.payload)
	if round != nil {
		l.leader.rounds = append(l.leader.rounds, round)
	}
	if !ok {
		l.failAtLeader()
	}
}

func (l *simLink) failAtLeader() {
	l.leader.followers.Remove(l.down)
	l.up.sent, l.up.deaf = nil, true
}

func (l *simLink) toFollower(m message) {
	if !l.end.handle(m.kind, m.payload) {
		l.up.closed = true
	}
}

// end has both nodes find that a link has failed.
func (c *cluster) end(l *simLink) {
	l.failAtLeader()
	l.up.closed = true
	c.links = slices.DeleteFunc(c.links, func(other *simLink) bool { return other == l })
}

// carry delivers, in order, the wanted messages that are on their way, and drops the others.
func (c *cluster) carry(wanted func(message) bool) {
	drain := func(from *simConn, deliver func(message)) {
		for len(from.sent) > 0 {
			m := from.sent[0]
			if from.sent = from.sent[1:]; wanted(m) {
				deliver(m)
			}
		}
	}
	for _, l := range slices.Clone(c.links) {
		if l.up.closed || l.down.closed || l.unreliable {
			c.end(l)
			continue
		}
		drain(l.down, l.toFollower)
		drain(l.up, l.toLeader)
	}
}

func isNotAnswerOrHint(m message) bool { return m.kind != link.Outcome && m.kind != link.Hint }
