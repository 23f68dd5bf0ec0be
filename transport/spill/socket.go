package spill

import (
	"os"
	"syscall"
)

// socketWriter makes single write calls. Its callback is bound once, so a
// write allocates nothing.
type socketWriter struct {
	raw      syscall.RawConn
	callback func(fd uintptr) bool
	data     []byte
	wait     bool
	written  int
	err      error
}

func newSocketWriter(raw syscall.RawConn) *socketWriter {
	w := &socketWriter{raw: raw}
	w.callback = w.attempt
	return w
}

// write returns how much of p the socket took. A full socket takes nothing,
// unless wait is set.
func (w *socketWriter) write(p []byte, wait bool) (int, error) {
	w.data, w.wait, w.written, w.err = p, wait, 0, nil
	err := w.raw.Write(w.callback)
	w.data = nil
	if err != nil {
		return 0, err
	}
	return w.written, w.err
}

func (w *socketWriter) attempt(fd uintptr) (done bool) {
	for {
		switch n, err := syscall.Write(int(fd), w.data); err {
		case nil:
			w.written = n
			return true
		case syscall.EAGAIN:
			return !w.wait
		case syscall.EINTR:
		default:
			w.err = os.NewSyscallError("write", err)
			return true
		}
	}
}
