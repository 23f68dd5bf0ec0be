package peer

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"syscall"
)

// presence counts the Raft streams that each node has open to this one.
type presence struct {
	hangUps chan struct{}

	mu   sync.Mutex
	open map[uint64]int
}

func newPresence() *presence {
	return &presence{hangUps: make(chan struct{}, 1), open: map[uint64]int{}}
}

// track counts conn until it is closed.
func (p *presence) track(node uint64, conn net.Conn) net.Conn {
	p.add(node, 1)
	return trackedConn{conn, sync.OnceFunc(func() { p.add(node, -1) })}
}

func (p *presence) add(node uint64, streams int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open[node] += streams; p.open[node] == 0 {
		delete(p.open, node)
		select {
		case p.hangUps <- struct{}{}:
		default:
		}
	}
}

func (p *presence) connected(node uint64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.open[node] > 0
}

type trackedConn struct {
	net.Conn
	closed func()
}

func (c trackedConn) Close() error {
	defer c.closed()
	return c.Conn.Close()
}

// HangUps receives when some node's last Raft stream to this one has closed.
func (p *Port) HangUps() <-chan struct{} { return p.presence.hangUps }

// Connected reports whether a node has a Raft stream open to this one.
func (p *Port) Connected(node uint64) bool { return p.presence.connected(node) }

// Gone reports whether a node looks as it does once its process has ended: it has
// no Raft stream open to this node, and its address turns a new one away. Raft
// closes a stream only after its last call, so all that the node sent is then in the log.
func (p *Port) Gone(ctx context.Context, node uint64, address string) bool {
	if p.presence.connected(node) {
		return false
	}
	return IsRefusal(p.Probe(ctx, node, address)) && !p.presence.connected(node)
}

// Probe checks that a node takes Raft streams.
func (p *Port) Probe(ctx context.Context, node uint64, address string) error {
	s, err := p.dial(ctx, kindRaft, node, address)
	if err != nil {
		return err
	}
	return s.Close()
}

// IsRefusal reports whether a node turned a stream or call away. That includes a hang-up during the handshake,
// which is how a proxy passes a refusal on. Timeouts and this machine's own failures say nothing about the other node,
// and neither does a secret that differs: it may be this node's that is wrong.
func IsRefusal(err error) bool {
	refusals := []error{syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EPIPE, io.EOF, errRefused}
	return slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) })
}
