// Package quick reads and writes TCP sockets without telling Go's scheduler that the call may block.
// None can, but the scheduler would wake its monitor thread for each, and often move the processor
// to another thread meanwhile. That costs more than the call.
package quick

import (
	"io"
	"net"
	"os"
	"sync"
	"syscall"
)

// maxCallBytes keeps one call from holding up a garbage collection.
const maxCallBytes = 256 << 10

// Conn is a TCP connection with quicker Read and Write.
type Conn struct {
	net.Conn // not *net.TCPConn, whose ReadFrom and WriteTo would pass wrappers by
	raw      syscall.RawConn
	in, out  transfer
}

// transfer is one direction. Its callback is bound once, so a call allocates nothing.
type transfer struct {
	name     string
	call     func(fd uintptr, p []byte) (int, error)
	callback func(fd uintptr) (done bool)

	mu    sync.Mutex
	data  []byte
	wait  bool
	moved int
	err   error
}

// New wraps an open connection.
func New(conn *net.TCPConn) *Conn {
	raw, _ := conn.SyscallConn() // It fails only for a nil connection.
	c := &Conn{Conn: conn, raw: raw, in: transfer{name: "read", call: read}, out: transfer{name: "write", call: write}}
	c.in.callback, c.out.callback = c.in.attempt, c.out.attempt
	return c
}

func (c *Conn) Read(p []byte) (int, error) { return c.in.run(c.raw.Read, p, true) }

// ReadNow reads what has arrived, which may be nothing. It neither waits nor minds the deadline.
func (c *Conn) ReadNow(p []byte) (int, error) {
	return c.in.run(func(attempt func(uintptr) bool) error {
		return c.raw.Control(func(fd uintptr) { attempt(fd) })
	}, p, false)
}

func (c *Conn) Write(p []byte) (int, error) { return c.writeAll(p, true) }

// WriteNow writes what the socket takes without waiting, which may be nothing.
func (c *Conn) WriteNow(p []byte) (int, error) { return c.writeAll(p, false) }

// WriteSome waits until the socket takes at least one byte.
func (c *Conn) WriteSome(p []byte) (int, error) { return c.out.run(c.raw.Write, p, true) }

func (c *Conn) writeAll(p []byte, wait bool) (written int, err error) {
	for n := 1; written < len(p) && n > 0 && err == nil; written += n {
		n, err = c.out.run(c.raw.Write, p[written:], wait)
	}
	return written, err
}

// PeerGone reports whether the peer has closed or reset the connection, even
// behind unread input. It neither blocks nor consumes anything.
func (c *Conn) PeerGone() bool {
	gone := false
	err := c.raw.Control(func(fd uintptr) { gone = hungUp(fd) })
	return gone || err != nil
}

func (t *transfer) run(through func(func(uintptr) bool) error, p []byte, wait bool) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data, t.wait, t.moved, t.err = p[:min(len(p), maxCallBytes)], wait, 0, nil
	err := through(t.callback)
	if t.data = nil; err != nil {
		return 0, err
	}
	return t.moved, t.err
}

func (t *transfer) attempt(fd uintptr) (done bool) {
	for {
		switch n, err := t.call(fd, t.data); {
		case err == syscall.EINTR:
			continue
		case err == syscall.EAGAIN:
			return !t.wait
		case err != nil:
			t.err = os.NewSyscallError(t.name, err)
		case n == 0:
			t.err = io.EOF
		default:
			t.moved = n
		}
		return true
	}
}
