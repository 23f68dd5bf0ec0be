// Package resp serves client connections in Redis's protocol.
//
// A connection is one goroutine and a few parts, each of which owns its state. Its input yields commands. Replicated ones
// become the ops of a round, which the pipeline submits through a session; package commands answers the rest. The round
// puts all replies back in order. A transaction queues commands first, and subscriptions place messages between
// the replies. Other goroutines see only the connection's handle.
package resp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"

	"raftlist/transport/pause"
	"raftlist/transport/resp/budget"
	"raftlist/transport/resp/commands"
	"raftlist/transport/resp/hub"
	"raftlist/transport/resp/monitor"
	"raftlist/transport/resp/sentinel"
	"raftlist/transport/resp/session"
	"raftlist/transport/resp/shard"
)

// DefaultBufferBytes is for all connections' commands, and again for their replies.
const DefaultBufferBytes = 256 << 20

// While the server stops, it looks every partingPoll for clients that keep popped elements waiting, and bears with them for partingTime.
const (
	partingPoll = 50 * time.Millisecond
	partingTime = time.Second
)

// Cluster is what connections need from their node.
type Cluster interface {
	commands.Cluster
	// Open starts the session of a connection. Ids are never reused while the process lives.
	Open(conn uint64) session.Session
}

// Server answers clients. Finish setting it up before Serve.
type Server struct {
	cluster Cluster
	logger  *slog.Logger
	limits  limits
	tls     *tls.Config

	node     *commands.Node
	budget   *budget.Budget
	hub      *hub.Hub
	sentinel sentinel.Service
	clients  registry

	startReviews, warnOfHTTP sync.Once
	// stopping ends when Shutdown begins.
	stopping context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup

	// mu keeps clients from being admitted while Shutdown begins.
	mu        sync.Mutex
	listeners []net.Listener
	lastID    uint64
}

// NewServer returns a server for the clients of one node.
func NewServer(cluster Cluster, logger *slog.Logger) *Server {
	s := &Server{
		cluster: cluster,
		logger:  logger,
		limits:  defaultLimits(),
		budget:  budget.New(DefaultBufferBytes),
		hub:     hub.New(logger),
		clients: registry{max: connectionLimit(), byID: map[uint64]*handle{}},
	}
	s.node = commands.NewNode(cluster, &s.clients, &s.sentinel)
	s.node.Hub = s.hub
	s.stopping, s.stop = context.WithCancel(context.Background())
	return s
}

// LimitBuffers sets the memory for all connections' commands, and again for their replies.
func (s *Server) LimitBuffers(bytes int) { s.budget = budget.New(bytes) }

// RequirePassword makes clients authenticate.
func (s *Server) RequirePassword(password string) { s.node.RequirePassword(password) }

// RequireTLS makes clients use TLS.
func (s *Server) RequireTLS(config *tls.Config) {
	s.tls = config.Clone()
	s.tls.DynamicRecordSizingDisabled = true // Each record is a system call.
}

// FollowVersions gives the server a source that never waits.
func (s *Server) FollowVersions(source func() commands.Versions) { s.node.Versions = source }

// Offer binds a subcommand of RAFTLIST. Its context ends when Shutdown begins.
func (s *Server) Offer(subcommand string, admin commands.Admin) {
	s.node.Offer(s.stopping, subcommand, admin)
}

// Subscribers is where the node delivers messages.
func (s *Server) Subscribers() *hub.Hub { return s.hub }

// Monitors is where the node shows the commands that it learns of from the log.
func (s *Server) Monitors() *monitor.Feed { return s.node.Monitors }

// Expect takes the connections that a host opens next for a Sentinel client's.
func (s *Server) Expect(client netip.Addr) { s.sentinel.Expect(client) }

// Announce replaces the directory, and tells subscribers if the master has a new address. While
// the node is cut off it also hangs up on Sentinel clients, and on the cluster-mode clients that it had when that
// began. Later ones may stay to learn of its state. One goroutine calls it.
func (s *Server) Announce(d sentinel.Directory) {
	wasCutOff := s.CutOff()
	if switched := s.sentinel.Update(d); switched != "" {
		s.hub.Publish("+switch-master", switched)
	}
	if !d.CutOff {
		return
	}
	for _, h := range s.clients.open() {
		if h.viaSentinel || h.shard != nil && !wasCutOff {
			h.EndInput() // What has been read is still answered, and a wait takes nothing.
		}
	}
}

// CutOff repeats what was last announced.
func (s *Server) CutOff() bool { return s.sentinel.CutOff() }

// Clients counts the open connections, and those of them that wait in line.
func (s *Server) Clients() (connected, blocked int) { return s.clients.Count() }

// Stopping reports whether Shutdown has begun.
func (s *Server) Stopping() bool { return s.stopping.Err() != nil }

// Serve accepts clients from a TCP listener. After Shutdown it closes the listener and returns nil.
func (s *Server) Serve(listener net.Listener) error { return s.accept(listener, nil) }

// ServeCluster is Serve for cluster-mode clients, to which source describes the cluster.
func (s *Server) ServeCluster(listener net.Listener, source shard.Source) error {
	return s.accept(listener, source)
}

func (s *Server) accept(listener net.Listener, source shard.Source) error {
	s.mu.Lock()
	s.listeners = append(s.listeners, listener)
	s.mu.Unlock()
	defer func() { _ = listener.Close() }()
	s.startReviews.Do(func() { go s.budget.Run(s.stopping, s.clients.accounts) })

	var delay time.Duration
	for !s.Stopping() {
		conn, err := listener.Accept()
		switch tcp, isTCP := conn.(*net.TCPConn); {
		case isTCP:
			delay = 0
			s.admit(tcp, source)
		case err == nil:
			return errors.Join(fmt.Errorf("accept clients: %T is not a TCP connection", conn), conn.Close())
		case s.Stopping():
		case errors.Is(err, net.ErrClosed):
			return fmt.Errorf("accept clients: %w", err)
		default:
			delay = min(max(2*delay, 5*time.Millisecond), time.Second)
			s.logger.Warn("cannot accept a client", "error", err, "retry_in", delay)
			pause.For(s.stopping, delay)
		}
	}
	return nil
}

func (s *Server) admit(tcp *net.TCPConn, source shard.Source) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.Stopping():
		_ = tcp.Close()
	case s.clients.full():
		s.node.Counters.RejectedConnections.Add(1)
		// A new socket has room for this, and a client that is gone needs no telling.
		_, _ = tcp.Write([]byte("-ERR max number of clients reached\r\n"))
		_ = tcp.Close()
	default:
		s.node.Counters.Connections.Add(1)
		s.lastID++
		c := newConnection(s, s.lastID, tcp, source)
		s.clients.add(c.handle)
		s.running.Go(func() {
			defer s.clients.remove(c.handle)
			c.serve()
		})
	}
}

// Shutdown stops accepting and reading, ends parked waits, and lets the commands already read
// finish. If ctx ends first it closes every socket and returns at once: a session
// with a Result pending is then closed when that arrives.
func (s *Server) Shutdown(ctx context.Context) {
	s.mu.Lock()
	s.stop()
	for _, listener := range s.listeners {
		_ = listener.Close()
	}
	for _, h := range s.clients.open() {
		h.InterruptRead()
	}
	s.mu.Unlock()

	finished := make(chan struct{})
	go func() {
		s.running.Wait()
		close(finished)
	}()
	ticker := time.NewTicker(partingPoll)
	defer ticker.Stop()
	for polls := map[*handle]int{}; ; {
		select {
		case <-finished:
			return
		case <-ticker.C:
			s.dismissSlowConsumers(polls)
		case <-ctx.Done():
			for _, h := range s.clients.open() {
				h.Kill()
			}
			return
		}
	}
}

// dismissSlowConsumers disconnects clients that keep popped elements waiting
// during a stop, while there is still time to put those back.
func (s *Server) dismissSlowConsumers(polls map[*handle]int) {
	for _, h := range s.clients.open() {
		if !h.HasUndos() {
			continue
		}
		if polls[h]++; polls[h] >= int(partingTime/partingPoll) {
			h.Kill()
		}
	}
}
