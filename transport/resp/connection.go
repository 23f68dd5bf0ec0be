package resp

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"raftlist/fsm/reply"
	"raftlist/transport/resp/frame"
	"raftlist/transport/resp/session"
	"raftlist/transport/spill"
)

// connection serves one client, in one goroutine.
type connection struct {
	server  *Server
	id      uint64
	opened  time.Time
	limits  limits
	socket  socket
	session session.Session
	// referred says that the client seems to have come by way of Sentinel.
	referred bool

	input frame.Reader
	// out takes the replies that the connection makes itself, until the round puts them in their places.
	out   reply.Writer
	round round
	// wire has the replies that are ready to be written.
	wire []byte
	// pops counts the ops that may have taken something.
	pops uint64
	// shrinkAt is when large buffers are released, busy or not, so that one large command does not pin them.
	shrinkAt time.Time
	claim    claim
	// life ends when the connection is killed or the server stops.
	life context.Context

	profile
	transaction transaction
	watch       watchState
	failure     failure
	// subscriber is nil without subscriptions.
	subscriber *subscriber
	// eviction runs while the client has yet to authenticate.
	eviction *time.Timer
	// inputEnded lets the commands already read finish; closing does not.
	inputEnded, closing bool
	// light says that the last replies from the cluster were small.
	light bool
	// garbled says that the client may be in the middle of sending something.
	garbled bool

	// Other connections use the rest.
	killed atomic.Bool
	end    context.CancelFunc
	pace   pace
	wait   atomic.Pointer[wait]
	mu     sync.Mutex
	shown  listing
}

func newConnection(server *Server, id uint64, tcp *net.TCPConn) *connection {
	c := &connection{server: server, id: id, opened: time.Now(), limits: server.limits, referred: server.referrals.cover(tcp)}
	c.socket.Conn, c.socket.tcp = spill.New(tcp, c.limits.stall), tcp
	if server.tls != nil {
		c.socket.tls = newEncryption(c.socket.Conn, server.tls)
	}
	c.socket.CountIn(&server.warden.unsent)
	c.socket.BeforeClosing(c.socket.keepRemnant)
	c.life, c.end = context.WithCancel(server.stopping)
	c.input.Limits = c.limits.Limits
	c.publish()
	return c
}

func (c *connection) serve() {
	c.session = c.server.cluster.Open(c.id)
	if !c.greet() {
		c.closing, c.garbled = true, true
	}
	for !c.closing {
		c.step()
	}
	c.dropSubscriptions()
	c.settle()
	c.send()
	c.input, c.transaction = frame.Reader{}, transaction{}
	c.shrink()
	c.server.allowance.lower(&c.claim, 0)
	c.settlePops()
	c.session.Close()
	c.socket.finish(c.garbled)
	c.waivePassword() // Its timer would keep the connection in memory.
	c.end()
	c.server.forget(c)
}

// step takes in one command or, if none is at hand, does the most pressing other thing.
func (c *connection) step() {
	switch args, err := c.input.Next(); {
	case err != nil:
		c.rejectInput(err)
	case args != nil:
		c.dispatch(args)
	case len(c.round.slots) > 0 && c.moreInputReady():
		c.read(time.Time{})
	case len(c.round.slots) > 0:
		c.holdMessagesForRound()
		c.settle()
	case c.failure.active():
		c.advanceFailure()
	default:
		c.flush()
		c.awaitInput()
	}
	c.releaseMessages()
	c.flushIfFull()
}

func (c *connection) moreInputReady() bool {
	return c.input.CutShort() && !c.inputEnded && !c.failure.active() && c.socket.readable() && c.tryClaim(c.wanted())
}

func (c *connection) rejectInput(err error) {
	if _, recoverable := err.(frame.TooLargeError); recoverable {
		c.reject("ERR " + err.Error())
		return
	}
	c.out.Error("ERR " + err.Error())
	c.settle()
	c.closing, c.garbled = true, true
}

func (c *connection) awaitInput() {
	if !c.tryClaim(c.wanted()) {
		c.shrink()
	}
	switch {
	case c.inputEnded || c.closing:
		c.closing = true
	case c.footprint() <= smallBytes:
		c.server.allowance.lower(&c.claim, c.wanted())
		c.shrinkAt = time.Time{}
		c.read(time.Time{})
	case c.shrinkAt.IsZero():
		c.shrinkAt = time.Now().Add(c.limits.keepLarge)
	case !c.read(c.shrinkAt):
		c.shrink()
		c.shrinkAt = time.Time{}
		c.publish()
		c.read(time.Time{})
	}
}

// read waits for input until deadline, if that is not zero, and reports whether any came.
func (c *connection) read(deadline time.Time) bool {
	// In this order, so that the deadline cannot undo Shutdown's interruption unnoticed.
	c.socket.setDeadline(deadline)
	if c.inputEnded = c.inputEnded || c.server.isStopping() || !c.awaitClaim(); c.inputEnded {
		return false
	}
	// Buffers that are merely kept for reuse go by themselves.
	if c.claim.bytes > 0 && (deadline.IsZero() || c.input.Buffered() > 0 || c.transaction.open) {
		c.pace.holding.Store(int64(c.claim.bytes))
		defer c.pace.holding.Store(0)
	}
	err := c.fill()
	c.inputEnded = err != nil && !timedOut(err)
	return err == nil
}

func (c *connection) flushIfFull() {
	replies := len(c.out.Bytes()) + len(c.wire)
	if len(c.round.ops) >= roundBytes || replies >= roundBytes || c.stranger() && replies >= strangerBytes {
		c.flush()
	}
}

// flush answers every command so far, and holds the connection up while its client is far behind.
func (c *connection) flush() {
	c.settle()
	c.publish()
	c.send()
	if c.claim.bytes > 0 && c.server.allowance.contended.Load() {
		c.shrink()
	}
	c.awaitRoom()
}

// emit adds replies to the wire, or writes them without that copy if they are large.
func (c *connection) emit(replies []byte) {
	if len(replies) < writeBytes {
		c.wire = append(c.wire, replies...)
		return
	}
	c.send()
	c.write(replies, nil)
}

// send writes the replies that are ready.
func (c *connection) send() {
	switch r := &c.round; {
	case len(r.unwritten) > 0:
		c.wrote(c.socket.writePops(c.wire, r.unwritten, r.took >= slowRound))
		clear(r.unwritten)
		r.unwritten = r.unwritten[:0]
	case len(c.wire) > 0:
		c.write(c.wire, nil)
	}
	if c.wire = c.wire[:0]; cap(c.wire) > 2*roundBytes {
		c.wire = nil
	}
}

func (c *connection) write(replies []byte, tail reply.Tail) {
	c.wrote(c.socket.writeWithTail(replies, tail))
}

func (c *connection) wrote(err error) { c.closing = c.closing || err != nil }

// kill closes the connection from any goroutine. Its own notices at the next read or write.
func (c *connection) kill() {
	c.killed.Store(true)
	c.end()
	_ = c.socket.Close()
}
