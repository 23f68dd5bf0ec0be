package resp

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"raftlist/fsm/entry"
	"raftlist/transport/pause"
	"raftlist/transport/resp/commands"
	"raftlist/transport/resp/sentinel"
)

// Server answers clients.
type Server struct {
	cluster        Cluster
	logger         *slog.Logger
	limits         limits
	maxConnections int
	bindings       bindings
	settings       *settings
	stats          stats
	started        time.Time
	runID          [20]byte
	warnOfHTTP     sync.Once
	allowance      allowance
	warden         warden
	startReviews   sync.Once
	hub            hub
	directory      atomic.Pointer[sentinel.Directory]
	master         sentinel.Endpoint
	referrals      referrals
	versions       func() commands.Versions
	tls            *tls.Config
	// password is a digest, or nil if there is none.
	password []byte

	// stopping ends when Shutdown begins.
	stopping context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup

	mu          sync.Mutex
	listeners   []net.Listener
	connections map[uint64]*connection
	lastID      uint64
}

// NewServer returns a server for the clients of one node.
func NewServer(cluster Cluster, logger *slog.Logger) *Server {
	s := &Server{
		cluster:        cluster,
		logger:         logger,
		limits:         defaultLimits(),
		maxConnections: connectionLimit(),
		bindings:       newBindings(),
		settings:       newSettings(),
		hub:            hub{byConn: map[uint64]*subscriber{}},
		versions:       func() commands.Versions { return commands.Versions{Cluster: entry.Newest} },
		started:        time.Now(),
		warden:         warden{needed: make(chan struct{}, 1)},
		connections:    map[uint64]*connection{},
	}
	s.stopping, s.stop = context.WithCancel(context.Background())
	_, _ = rand.Read(s.runID[:]) // It never fails.
	s.LimitBuffers(DefaultBufferBytes)
	return s
}

// LimitBuffers sets the memory for all connections' commands, and again for their replies. Call it before Serve.
func (s *Server) LimitBuffers(bytes int) { s.allowance.limit, s.warden.limit = bytes, int64(bytes) }

// Serve accepts clients from a TCP listener. After Shutdown it closes the listener and returns nil.
func (s *Server) Serve(listener net.Listener) error {
	s.mu.Lock()
	s.listeners = append(s.listeners, listener)
	s.mu.Unlock()
	defer func() { _ = listener.Close() }()
	s.startReviews.Do(func() { go s.keepReviewing() })

	var delay time.Duration
	for !s.isStopping() {
		conn, err := listener.Accept()
		switch socket, isTCP := conn.(*net.TCPConn); {
		case isTCP:
			delay = 0
			_ = socket.SetKeepAliveConfig(keepAlive) // It fails only if the client is gone already.
			s.admit(socket)
		case err == nil:
			return errors.Join(fmt.Errorf("accept clients: %T is not a TCP connection", conn), conn.Close())
		case s.isStopping():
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

func (s *Server) admit(socket *net.TCPConn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.isStopping():
		_ = socket.Close()
	case len(s.connections) >= s.maxConnections:
		s.stats.rejectedConnections.Add(1)
		// A new socket has room for this, and a client that is gone needs no telling.
		_, _ = socket.Write([]byte("-ERR max number of clients reached\r\n"))
		_ = socket.Close()
	default:
		s.stats.connections.Add(1)
		s.lastID++
		c := newConnection(s, s.lastID, socket)
		s.connections[c.id] = c
		s.running.Go(c.serve)
	}
}

func (s *Server) forget(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.connections, c.id)
}

func (s *Server) unorderedClients() []*connection {
	s.mu.Lock()
	all := slices.Collect(maps.Values(s.connections))
	s.mu.Unlock()
	return slices.DeleteFunc(all, func(c *connection) bool { return c.killed.Load() })
}

// clients returns the open connections, oldest first.
func (s *Server) clients() []*connection {
	all := s.unorderedClients()
	slices.SortFunc(all, func(a, b *connection) int { return cmp.Compare(a.id, b.id) })
	return all
}

// client returns the connection with an id, or nil.
func (s *Server) client(id uint64) *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.connections[id]
}

func (s *Server) isStopping() bool { return s.stopping.Err() != nil }

// Shutdown stops accepting and reading, ends parked waits, and lets the commands already read
// finish. If ctx ends first it closes every socket and returns at once: a session
// with a Result pending is then closed when that arrives.
func (s *Server) Shutdown(ctx context.Context) {
	s.mu.Lock()
	s.stop()
	for _, listener := range s.listeners {
		_ = listener.Close()
	}
	for _, c := range s.connections {
		c.socket.interruptRead()
	}
	s.mu.Unlock()

	finished := make(chan struct{})
	go func() {
		s.running.Wait()
		close(finished)
	}()
	ticker := time.NewTicker(reviewInterval)
	defer ticker.Stop()
	for reviews := map[*connection]int{}; ; {
		select {
		case <-finished:
			return
		case <-ticker.C:
			s.dismissSlowConsumers(reviews)
		case <-ctx.Done():
			for _, c := range s.clients() {
				c.kill()
			}
			return
		}
	}
}
