package resp

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"raftlist/fsm/reply"
	"raftlist/transport/spill"
)

// A closing connection drops input until that pauses for lingerQuiet, for at most lingerTime.
const (
	lingerQuiet = 100 * time.Millisecond
	lingerTime  = 2 * time.Second
)

// socket is a client's TCP connection.
type socket struct {
	*spill.Conn
	tcp *net.TCPConn
	// tls is nil for a connection in the clear.
	tls *encryption
	// hasDeadline spares most reads a call that clears the deadline.
	hasDeadline atomic.Bool
	// writing keeps a subscriber's messages out of the middle of a reply.
	writing sync.Mutex
	// lost are the pops to put back.
	lost []pop
	// probed says that a client that stopped sending was given time to reset the connection.
	probed bool
	// remnant, if not nil, keeps a closed socket open in the kernel until finish.
	remnant *os.File
}

func (s *socket) Read(p []byte) (int, error) {
	if s.tls != nil {
		return s.tls.Read(p)
	}
	return s.Conn.Read(p)
}

// Write never blocks, and keeps p in one piece beside other goroutines' writes.
func (s *socket) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.write(p)
}

// writeWithTail uses the tail up, so that each piece can be freed as soon as it is sent or encrypted.
func (s *socket) writeWithTail(head []byte, tail reply.Tail) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	_, err := s.write(head)
	for i := 0; i < len(tail) && err == nil; i++ {
		_, err = s.give(tail[i])
		tail[i] = nil
	}
	return err
}

// give is write for large bytes that never change again.
func (s *socket) give(p []byte) (int, error) {
	if s.tls != nil {
		return s.tls.Write(p)
	}
	return s.Give(p)
}

func (s *socket) write(p []byte) (int, error) {
	if s.tls != nil {
		return s.tls.Write(p)
	}
	return s.Conn.Write(p)
}

// PeerGone reports whether the client has stopped sending for good.
func (s *socket) PeerGone() bool { return s.tls != nil && s.tls.ended.Load() || s.Conn.PeerGone() }

// silent reports that no input is at hand, not even part of a TLS record.
func (s *socket) silent() bool { return !s.readable() && (s.tls == nil || !s.tls.records.cutShort()) }

// setDeadline bounds the following reads; the zero time does not.
func (s *socket) setDeadline(deadline time.Time) {
	if had := s.hasDeadline.Swap(!deadline.IsZero()); had || !deadline.IsZero() {
		_ = s.SetReadDeadline(deadline) // On a closed socket the read fails too.
	}
}

// interruptRead makes a read in another goroutine time out.
func (s *socket) interruptRead() { s.setDeadline(time.Unix(1, 0)) }

func timedOut(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }

// readable reports whether a read would return at once.
func (s *socket) readable() bool {
	if s.tls != nil {
		return s.tls.readable()
	}
	return s.hasBytes()
}

func (s *socket) hasBytes() (ready bool) {
	raw, err := s.tcp.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) {
			n, err := 0, error(unix.EINTR)
			for err == unix.EINTR {
				n, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			}
			ready = n > 0
		})
	}
	return ready || err != nil
}

// finish sends what is queued and closes. Closing with input unread or still
// to come resets the connection, which could cost the client its last replies.
func (s *socket) finish(expectInput bool) {
	if s.tls != nil {
		expectInput = expectInput || s.tls.records.cutShort()
		_ = s.tls.CloseWrite() // It fails if there is nobody to say goodbye to.
	}
	if s.AwaitUnsentBelow(1) == nil && (expectInput || s.hasBytes()) {
		if s.tcp.CloseWrite() == nil {
			dropInput(s.tcp)
		}
	}
	s.BeforeClosing(nil)
	_ = s.Close()
	if s.remnant != nil {
		dropInput(s.remnant)
		_ = s.remnant.Close()
	}
}

// keepRemnant saves the replies in the kernel, whose pops stay done, from the reset that closing could cause.
func (s *socket) keepRemnant() {
	if s.tcp.CloseWrite() == nil {
		s.remnant, _ = s.tcp.File() // Without a spare descriptor the socket just closes.
	}
}

type timedReader interface {
	io.Reader
	SetReadDeadline(time.Time) error
}

func dropInput(from timedReader) {
	dropped := make([]byte, 16<<10)
	for end := time.Now().Add(lingerTime); time.Now().Before(end); {
		_ = from.SetReadDeadline(time.Now().Add(lingerQuiet)) // On a closed socket the read fails too.
		if _, err := from.Read(dropped); err != nil {
			return
		}
	}
}
