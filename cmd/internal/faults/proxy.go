package faults

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"sync"
	"time"

	"raftlist/cmd/internal/localcluster"
)

// One direction of a stream holds this many chunks; then its sender has to wait.
const (
	chunkBytes   = 64 << 10
	queuedChunks = 128
)

// stream is one proxied connection.
type stream struct {
	dialed     direction // from is nil if the caller is not a node of the cluster
	forwarding bool
	lossy      bool // guarded by the network's mutex
	reset      context.CancelFunc
}

// chunk is some bytes on their way. An empty one is the end of the stream.
type chunk struct {
	data []byte
	due  time.Time
}

func (n *Network) addProxy(node *localcluster.Node) (address string, err error) {
	address, err = n.listen(func(caller net.Conn) { n.carry(caller, node) })
	if err == nil {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.nodes[address] = node
	}
	return address, err
}

func (n *Network) listen(serve func(caller net.Conn)) (address string, err error) {
	listener, err := net.Listen("tcp", localcluster.Loopback(0))
	if err != nil {
		return "", err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.listeners = append(n.listeners, listener)
	n.running.Go(func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			n.running.Go(func() { serve(caller) })
		}
	})
	return listener.Addr().String(), nil
}

func (n *Network) closeProxies() {
	n.stop()
	for _, listener := range n.listeners {
		_ = listener.Close()
	}
	n.running.Wait()
}

// carry reads a connection's opening line to learn who calls and why.
func (n *Network) carry(caller net.Conn, to *localcluster.Node) {
	ctx, reset := context.WithCancel(n.ctx)
	defer reset()
	resetWhenDone(ctx, caller)
	reader := bufio.NewReader(caller)
	line, err := reader.ReadSlice('\n')
	var opening struct{ From, Kind string }
	if err != nil || json.Unmarshal(line, &opening) != nil {
		return
	}
	s := &stream{forwarding: opening.Kind == "link", reset: reset}
	defer n.track(s, opening.From, to)()
	n.splice(ctx, s, caller, io.MultiReader(bytes.NewReader(line), reader), to.PeerListen)
}

// splice connects a caller, whose bytes come from sent, to the target, until both have ended.
func (n *Network) splice(ctx context.Context, s *stream, caller net.Conn, sent io.Reader, target string) {
	if !n.waitOpen(ctx, s.dialed) {
		return
	}
	callee, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		n.waitOpen(ctx, s.dialed.reverse()) // a refusal has to travel back too
		return
	}
	resetWhenDone(ctx, callee)
	var pumps sync.WaitGroup
	pumps.Go(func() { n.pump(ctx, s, s.dialed, sent, callee) })
	n.pump(ctx, s, s.dialed.reverse(), callee, caller)
	pumps.Wait()
}

func (n *Network) track(s *stream, from string, to *localcluster.Node) (forget func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	s.dialed = direction{n.nodes[from], to}
	n.streams[s] = struct{}{}
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.streams, s)
	}
}

func resetWhenDone(ctx context.Context, conn net.Conn) {
	context.AfterFunc(ctx, func() {
		_ = conn.(*net.TCPConn).SetLinger(0)
		_ = conn.Close()
	})
}

// pump delivers one direction of a stream. Its end travels like its bytes.
func (n *Network) pump(ctx context.Context, s *stream, d direction, source io.Reader, sink net.Conn) {
	timer, err := newPreciseTimer(ctx)
	if err != nil {
		_ = sink.Close() // which ends the other direction too
		return
	}
	queue := make(chan chunk, queuedChunks)
	n.running.Go(func() { n.fill(s, d, queue, source) })
	var watch transferWatch
	for c := range queue {
		if d == s.dialed && !s.forwarding {
			watch.pass(ctx, n, d, c.data)
		}
		if wait := time.Until(c.due); wait > 0 {
			timer.wait(wait)
		}
		switch {
		case !n.waitOpen(ctx, d) || n.loses(s, d):
		case len(c.data) == 0:
			_ = sink.Close()
		default:
			_, _ = sink.Write(c.data) // the other direction reports a dead sink, when it may
		}
	}
}

func (n *Network) fill(s *stream, d direction, queue chan<- chunk, source io.Reader) {
	defer close(queue)
	buffer := make([]byte, chunkBytes)
	for {
		size, err := source.Read(buffer)
		if size > 0 {
			queue <- chunk{bytes.Clone(buffer[:size]), n.arrival(s, d)}
		}
		if err != nil {
			queue <- chunk{due: n.arrival(s, d)}
			return
		}
	}
}
