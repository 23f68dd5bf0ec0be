package spill

import (
	"io"
	"os"
	"syscall"
)

// writer makes one write call at a time. Its callback is bound once, so a call allocates nothing.
type writer struct {
	raw      syscall.RawConn
	callback func(fd uintptr) (done bool)

	data  []byte
	wait  bool
	taken int
	err   error
}

// write returns how much the socket took. Unless it is to wait, that may be nothing.
func (w *writer) write(p []byte, wait bool) (int, error) {
	w.data, w.wait = p, wait
	err := w.raw.Write(w.callback)
	if w.data = nil; err != nil {
		return 0, err
	}
	return w.taken, os.NewSyscallError("write", w.err)
}

func (w *writer) attempt(fd uintptr) (done bool) {
	w.taken, w.err = callNow(syscall.Write, fd, w.data)
	return w.taken > 0 || w.err != nil || !w.wait
}

// callNow reads or writes. It returns 0 and no error if the socket is not ready.
func callNow(call func(int, []byte) (int, error), fd uintptr, p []byte) (int, error) {
	for {
		switch n, err := call(int(fd), p); {
		case err == syscall.EINTR:
		case err == syscall.EAGAIN:
			return 0, nil
		case err != nil:
			return 0, err
		case n == 0 && len(p) > 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

// ReadNow reads what has arrived, which may be nothing. It neither waits nor minds the deadline.
func (c *Conn) ReadNow(p []byte) (n int, err error) {
	if closed := c.writer.raw.Control(func(fd uintptr) { n, err = callNow(syscall.Read, fd, p) }); closed != nil {
		return 0, closed
	}
	return n, err
}

// PeerGone reports whether the peer has closed or reset the connection, even
// behind unread input. It neither blocks nor consumes anything.
func (c *Conn) PeerGone() bool {
	gone := false
	err := c.writer.raw.Control(func(fd uintptr) { gone = hungUp(fd) })
	return gone || err != nil
}
