// Package spill wraps a TCP connection so that writing never blocks: what the
// socket does not take at once is queued and sent in the background.
package spill

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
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
	raw      syscall.RawConn
	stall    time.Duration

	mu      sync.Mutex
	drained sync.Cond
	direct  *socketWriter
	queue   [][]byte
	unsent  int   // above zero exactly while the draining goroutine owns the socket
	sent    int64 // of the bytes that were queued
	total   *atomic.Int64
	err     error
}

// New wraps conn. If the peer takes no queued byte for stall, the connection is closed.
func New(conn *net.TCPConn, stall time.Duration) *Conn {
	raw, err := conn.SyscallConn()
	c := &Conn{Conn: conn, raw: raw, stall: stall, direct: newSocketWriter(raw), err: err}
	c.drained.L = &c.mu
	return c
}

// CountIn keeps the queued bytes added to a total that connections share. Call it before Write.
func (c *Conn) CountIn(total *atomic.Int64) { c.total = total }

func (c *Conn) addUnsent(n int) {
	if c.unsent += n; c.total != nil {
		c.total.Add(int64(n))
	}
}

// Write sends what the socket takes at once and queues a copy of the rest.
func (c *Conn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil || len(p) == 0 {
		return 0, c.err
	}
	rest := p
	if c.unsent == 0 {
		n, err := c.direct.write(p, false)
		if err != nil {
			// Left open: what the peer sent before it went can still be read.
			c.err = err
			return n, err
		}
		if rest = p[n:]; len(rest) == 0 {
			return n, nil
		}
		go c.drain()
	}
	c.enqueue(rest)
	return len(p), nil
}

func (c *Conn) enqueue(p []byte) {
	c.addUnsent(len(p))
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
	writer := newSocketWriter(c.raw)
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.unsent > 0 {
		chunk := c.queue[0]
		c.mu.Unlock()
		n, err := c.writeSome(writer, chunk)
		c.mu.Lock()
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
func (c *Conn) writeSome(writer *socketWriter, p []byte) (int, error) {
	// Setting a deadline fails only on a closed socket, which the write reports.
	_ = c.Conn.SetWriteDeadline(time.Now().Add(c.stall))
	n, err := writer.write(p, true)
	_ = c.Conn.SetWriteDeadline(time.Time{})
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	// The kernel wakes a writer only once much room is free, and this process
	// may itself have been paused, so look once more before blaming the peer.
	if n, err = writer.write(p, false); n == 0 && err == nil {
		err = fmt.Errorf("%w for %v", ErrStalled, c.stall)
	}
	return n, err
}

// fail needs c.mu. The first error stays.
func (c *Conn) fail(err error) error {
	if c.err == nil {
		c.err = err
	}
	c.queue = nil
	c.addUnsent(-c.unsent)
	c.drained.Broadcast()
	return c.Conn.Close()
}

// Unsent returns how many bytes are queued.
func (c *Conn) Unsent() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.unsent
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

// PeerGone reports whether the peer has closed or reset the connection, even
// behind unread input. It neither blocks nor consumes anything.
func (c *Conn) PeerGone() bool {
	gone := false
	err := c.raw.Control(func(fd uintptr) { gone = hungUp(int(fd)) })
	return gone || err != nil
}

// ReadNow reads what has arrived, which may be nothing. It neither waits nor minds the deadline.
func (c *Conn) ReadNow(p []byte) (n int, err error) {
	if closed := c.raw.Control(func(fd uintptr) {
		for err = syscall.EINTR; err == syscall.EINTR; {
			n, err = syscall.Read(int(fd), p)
		}
	}); closed != nil {
		return 0, closed
	}
	switch {
	case err == syscall.EAGAIN:
		return 0, nil
	case err != nil:
		return 0, os.NewSyscallError("read", err)
	case n == 0 && len(p) > 0:
		return 0, io.EOF
	}
	return n, nil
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
