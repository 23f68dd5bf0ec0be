// Package peer is the one TCP port between nodes. After a handshake that checks secret,
// cluster and node, a connection is a stream for Raft's calls, a link that carries
// frames both ways, or a single control call. The package does not know what they mean.
package peer

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"raftlist/fsm/entry"
	"raftlist/transport/pause"
)

const (
	maxHandshakes    = 256
	acceptRetryDelay = 50 * time.Millisecond
)

// Config describes the node behind a port.
type Config struct {
	Node    uint64
	Address string  // as other nodes dial it
	Secret  *Secret // nil leaves the port open and unencrypted
	// Grace, if set, lets in nodes without a secret for as long as the cluster has version 1.
	// It reports whether the node has a cluster yet, without which its version says nothing.
	Grace  func() bool
	Logger *slog.Logger
	// Version returns the cluster's version. Callers that do not support it are turned away.
	Version func() entry.Version
	Stamps  StampKeeper // nil remembers nothing
	// Control answers a control call. The caller may belong to no cluster yet.
	Control func(ctx context.Context, caller Caller, request json.RawMessage) (json.RawMessage, error)
}

// Caller is who the other end of a connection says it is.
type Caller struct {
	Cluster, Node uint64
	Address       string
}

// Port accepts and dials peer connections. Until SetCluster it serves only control calls.
type Port struct {
	Addresses *AddressBook

	config     Config
	listener   net.Listener
	cluster    atomic.Uint64
	links      chan *Link
	streams    chan net.Conn
	presence   *presence
	mismatches mismatchLog

	ctx     context.Context // ends, with every connection, when the port closes
	cancel  context.CancelFunc
	grace   context.Context
	serving sync.WaitGroup
	closing sync.Once

	mu         sync.Mutex
	handshakes []net.Conn // oldest first
}

// Open serves a TCP listener, which the port owns from then on.
func Open(listener net.Listener, config Config) *Port {
	if config.Stamps == nil {
		config.Stamps = noStamps{}
	}
	p := &Port{config: config, listener: listener, links: make(chan *Link), streams: make(chan net.Conn), presence: newPresence(),
		Addresses: newAddressBook()}
	p.mismatches.logger = config.Logger
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.beginGrace()
	p.serving.Go(p.accept)
	return p
}

// SetCluster lets in the Raft streams and links of one cluster.
func (p *Port) SetCluster(cluster uint64) { p.cluster.Store(cluster) }

// Address returns this node's own, as other nodes dial it.
func (p *Port) Address() string { return p.config.Address }

// Context returns one that ends when the port closes.
func (p *Port) Context() context.Context { return p.ctx }

// Links yields accepted links. It is closed when the port closes.
func (p *Port) Links() <-chan *Link { return p.links }

// Close closes the listener and every connection, dialed or accepted.
func (p *Port) Close() (err error) {
	p.closing.Do(func() {
		p.cancel()
		err = p.listener.Close()
		p.serving.Wait()
		close(p.links)
	})
	return err
}

func (p *Port) accept() {
	for {
		conn, err := p.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			p.config.Logger.Debug("cannot accept a peer connection", "error", err)
			if !pause.For(p.ctx, acceptRetryDelay) {
				return
			}
			continue
		}
		s := p.own(conn)
		p.beginHandshake(s)
		p.serving.Go(func() {
			if err := p.serve(s); err != nil {
				host, _, _ := net.SplitHostPort(conn.RemoteAddr().String())
				p.mismatches.note("turned away a peer", host, err)
				p.config.Logger.Debug("dropped a peer connection", "remote", conn.RemoteAddr(), "error", err)
				_ = s.Close()
			}
		})
	}
}

// beginHandshake makes room by dropping the oldest unfinished handshake, not
// the newest, so that idle strangers cannot lock members out.
func (p *Port) beginHandshake(conn net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.handshakes) == maxHandshakes {
		_ = p.handshakes[0].Close()
		p.handshakes = slices.Delete(p.handshakes, 0, 1)
	}
	p.handshakes = append(p.handshakes, conn)
}

func (p *Port) endHandshake(conn net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.handshakes = slices.DeleteFunc(p.handshakes, func(c net.Conn) bool { return c == conn })
}

func (p *Port) serve(s *socket) error {
	defer p.endHandshake(s)
	kind, caller, err := p.acceptHandshake(s)
	if err != nil {
		return err
	}
	switch kind {
	case kindRaft:
		return send(p.ctx, p.streams, p.presence.track(caller.Node, s))
	case kindLink:
		link := newLink(s, caller.Node)
		if err := send(p.ctx, p.links, link); err != nil {
			return errors.Join(err, link.Close())
		}
		return nil
	default:
		return p.answerCall(s, caller)
	}
}

// socket is a connection that closes with its port.
type socket struct {
	net.Conn // tcp, or TLS over wire
	tcp      *net.TCPConn
	wire     *wire
	release  func() bool
	excused  atomic.Pointer[func() bool] // stops the closing at the end of the grace
	// supports is the newest version of the node at the other end, from the handshake on.
	supports entry.Version
}

func (p *Port) own(conn net.Conn) *socket {
	release := context.AfterFunc(p.ctx, func() { _ = conn.Close() })
	tcp := conn.(*net.TCPConn)
	return &socket{Conn: tcp, tcp: tcp, release: release}
}

// Close skips TLS's farewell, which could wait for a frozen peer. Every message shows where it ends.
func (s *socket) Close() error {
	s.release()
	if stop := s.excused.Load(); stop != nil {
		(*stop)()
	}
	return s.tcp.Close()
}

func send[T any](ctx context.Context, to chan<- T, value T) error {
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
