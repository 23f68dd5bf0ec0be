// Package spill wraps a TCP connection so that writing never blocks: what the
// socket does not take at once is queued and sent in the background.
package spill

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Queued bytes are kept in chunks, so that memory is released as they drain.
const (
	minChunkBytes = 16 << 10
	maxChunkBytes = 256 << 10
)

// ErrStalled reports that the peer stopped taking bytes.
var ErrStalled = errors.New("the peer stopped reading")

// Conn is a net.Conn whose Write never blocks. It does not bound its queue:
// the caller does, with Unsent or AwaitUnsentBelow.
type Conn struct {
	net.Conn // not *net.TCPConn, whose ReadFrom would bypass the queue
	writer   writer
	stall    time.Duration

	mu      sync.Mutex
	drained sync.Cond
	queue   [][]byte
	unsent  int   // above zero exactly while the draining goroutine owns the socket
	sent    int64 // of the bytes that were queued
	total   *atomic.Int64
	err     error

	// written and taken are what Progress returns.
	written, taken int64
	draining       bool
	undos          []Undo
	held           int // the memory of undos
	beforeClosing  func()
}

// New wraps conn. If the peer takes no queued byte for stall, the connection is closed.
func New(conn *net.TCPConn, stall time.Duration) *Conn {
	c := &Conn{Conn: conn, stall: stall}
	c.writer.raw, _ = conn.SyscallConn() // It fails only for a nil connection.
	c.writer.callback = c.writer.attempt
	c.drained.L = &c.mu
	return c
}

// CountIn keeps the queued bytes added to a total that connections share. Call it before Write.
func (c *Conn) CountIn(total *atomic.Int64) { c.total = total }

// BeforeClosing sets what to do just before Close or a stall closes the socket, or nil for nothing. It must not call the Conn.
func (c *Conn) BeforeClosing(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.beforeClosing = do
}

func (c *Conn) addUnsent(n int) {
	c.unsent += n
	c.count(n)
}

func (c *Conn) count(n int) {
	if c.total != nil {
		c.total.Add(int64(n))
	}
}

// Write sends what the socket takes at once and queues a copy of the rest.
func (c *Conn) Write(p []byte) (int, error) { return c.write(p, c.enqueueCopy) }

// Give is Write without the copy, for large bytes that never change again.
func (c *Conn) Give(p []byte) (int, error) {
	return c.write(p, func(rest []byte) { c.queue = append(c.queue, slices.Clip(rest)) })
}

func (c *Conn) write(p []byte, enqueue func([]byte)) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.written += int64(len(p))
	if c.err != nil || len(p) == 0 {
		return 0, c.err
	}
	rest := p
	if c.unsent == 0 {
		n, err := c.writer.write(p, false)
		c.taken += int64(n)
		if err != nil {
			// Left open: what the peer sent before it went can still be read.
			c.err = err
			return n, err
		}
		if rest = p[n:]; len(rest) == 0 {
			return n, nil
		}
		c.draining = true
		go c.drain()
	}
	c.addUnsent(len(rest))
	enqueue(rest)
	return len(p), nil
}

func (c *Conn) enqueueCopy(p []byte) {
	for len(p) > 0 {
		last := len(c.queue) - 1
		if last < 0 || len(c.queue[last]) == cap(c.queue[last]) {
			c.queue = append(c.queue, make([]byte, 0, min(max(len(p), minChunkBytes), maxChunkBytes)))
			last++
		}
		chunk := c.queue[last]
		n := min(len(p), cap(chunk)-len(chunk))
		c.queue[last], p = append(chunk, p[:n]...), p[n:]
	}
}

func (c *Conn) drain() {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func() {
		c.draining = false
		c.drained.Broadcast()
	}()
	for c.unsent > 0 {
		chunk := c.queue[0]
		c.mu.Unlock()
		n, err := c.writeSome(chunk)
		c.mu.Lock()
		c.taken += int64(n)
		c.releaseUndos()
		if err != nil || c.err != nil {
			_ = c.fail(err)
			return
		}
		c.addUnsent(-n)
		c.sent += int64(n)
		if c.queue[0] = c.queue[0][n:]; len(c.queue[0]) == 0 {
			c.queue[0], c.queue = nil, c.queue[1:]
		}
		c.drained.Broadcast()
	}
	c.queue = nil
}

// writeSome waits until the socket takes at least one byte.
func (c *Conn) writeSome(p []byte) (int, error) {
	// Setting a deadline fails only on a closed socket, which the write reports.
	_ = c.Conn.SetWriteDeadline(time.Now().Add(c.stall))
	n, err := c.writer.write(p, true)
	_ = c.Conn.SetWriteDeadline(time.Time{})
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	// The kernel wakes a writer only once much room is free, and this process
	// may itself have been paused, so look once more before blaming the peer.
	if n, err = c.writer.write(p, false); n == 0 && err == nil {
		err = fmt.Errorf("%w for %v", ErrStalled, c.stall)
	}
	return n, err
}

// fail needs c.mu. The first error stays.
func (c *Conn) fail(err error) error {
	if c.err == nil {
		c.addHeld(-c.held)
		c.err = err
		if c.beforeClosing != nil {
			c.beforeClosing()
		}
	}
	c.queue = nil
	c.addUnsent(-c.unsent)
	c.drained.Broadcast()
	return c.Conn.Close()
}

// Unsent returns how many bytes are queued, or held by the undos for those.
func (c *Conn) Unsent() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.unsent + c.held
}

// Drained returns how many bytes have left the queue for the socket so far.
func (c *Conn) Drained() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sent
}

// AwaitUnsentBelow blocks until fewer than n bytes are queued, or the
// connection fails. With n = 1 it is a flush.
func (c *Conn) AwaitUnsentBelow(n int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.err == nil && c.unsent >= n {
		c.drained.Wait()
	}
	return c.err
}

// Close drops whatever is still queued; flush first to keep it.
func (c *Conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.fail(net.ErrClosed)
}

// SetDeadline sets only the read deadline, since writes never wait.
func (c *Conn) SetDeadline(t time.Time) error { return c.SetReadDeadline(t) }

// SetWriteDeadline does nothing, since writes never wait.
func (c *Conn) SetWriteDeadline(time.Time) error { return nil }
