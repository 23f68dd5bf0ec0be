// Package socket is a client's TCP connection, with or without TLS. Writing to it never blocks,
// closing it loses no reply that the kernel has, and it knows which pops never left the node.
package socket

import (
	"context"
	"crypto/tls"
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

// keepAlive finds a client that has vanished within 30 seconds. Until then, a blocked one can still be given an element.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 3}

// Traffic counts the bytes that connections read and write, apart from what TLS adds.
type Traffic struct{ In, Out atomic.Int64 }

// Conn is a client's connection. One goroutine serves it; others may write to it, ask about its queue, or end it.
type Conn struct {
	*spill.Conn
	tcp     *net.TCPConn
	traffic *Traffic
	// tls is nil for a connection in the clear.
	tls *encryption
	// hasDeadline spares most reads a call that clears the deadline.
	hasDeadline atomic.Bool
	// writing keeps a subscriber's messages out of the middle of a reply.
	writing sync.Mutex
	// duplicate, if not nil, keeps a closed socket open in the kernel until Finish.
	duplicate *os.File

	life   context.Context
	end    context.CancelFunc
	killed atomic.Bool
	// The serving goroutine owns these.
	closing, midInput bool
}

// New wraps a connection, in TLS unless config is nil. A client that takes no queued byte for stall is disconnected.
func New(ctx context.Context, tcp *net.TCPConn, config *tls.Config, stall time.Duration, traffic *Traffic) *Conn {
	_ = tcp.SetKeepAliveConfig(keepAlive) // It fails only if the client is gone already.
	c := &Conn{Conn: spill.New(tcp, stall), tcp: tcp, traffic: traffic}
	if config != nil {
		c.tls = newEncryption(c.Conn, config)
	}
	c.BeforeClosing(c.keepOpenInKernel)
	c.life, c.end = context.WithCancel(ctx)
	return c
}

// Handshake starts TLS, if the connection uses it, and kills the connection if that takes longer than limit.
func (c *Conn) Handshake(limit time.Duration) error {
	if c.tls == nil {
		return nil
	}
	defer time.AfterFunc(limit, c.Kill).Stop()
	return c.tls.handshake(c.life)
}

// Life ends when the connection is killed or finished, or with the context given to New.
func (c *Conn) Life() context.Context { return c.life }

// Kill closes the connection from any goroutine. The serving one notices at its next read or write.
func (c *Conn) Kill() {
	c.killed.Store(true)
	c.end()
	_ = c.Close()
}

// Killed reports whether Kill was called.
func (c *Conn) Killed() bool { return c.killed.Load() }

// EndInput acts, from any goroutine, as if the client had stopped sending.
func (c *Conn) EndInput() { _ = c.tcp.CloseRead() } // It fails only if the connection has ended.

// HangUp notes that no more commands are to run. The replies so far are still sent.
func (c *Conn) HangUp() { c.closing = true }

// HangUpMidInput is HangUp for a client that may be in the middle of sending something.
func (c *Conn) HangUpMidInput() { c.closing, c.midInput = true, true }

// Closing reports whether the connection has hung up, as it does when its Output fails to write.
func (c *Conn) Closing() bool { return c.closing }

func (c *Conn) Read(p []byte) (n int, err error) {
	if c.tls != nil {
		n, err = c.tls.Read(p)
	} else {
		n, err = c.Conn.Read(p)
	}
	c.traffic.In.Add(int64(n))
	return n, err
}

// Write never blocks, and keeps p in one piece beside other goroutines' writes.
func (c *Conn) Write(p []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.write(p)
}

// writeWithTail uses the tail up, so that each piece can be freed as soon as it is sent or encrypted.
func (c *Conn) writeWithTail(head []byte, tail reply.Tail) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.write(head)
	for i := 0; i < len(tail) && err == nil; i++ {
		_, err = c.give(tail[i])
		tail[i] = nil
	}
	return err
}

// give is write for large bytes that never change again.
func (c *Conn) give(p []byte) (int, error) {
	c.traffic.Out.Add(int64(len(p)))
	if c.tls != nil {
		return c.tls.Write(p)
	}
	return c.Give(p)
}

func (c *Conn) write(p []byte) (int, error) {
	c.traffic.Out.Add(int64(len(p)))
	if c.tls != nil {
		return c.tls.Write(p)
	}
	return c.Conn.Write(p)
}

// PeerGone reports whether the client has stopped sending for good.
func (c *Conn) PeerGone() bool { return c.tls != nil && c.tls.ended.Load() || c.Conn.PeerGone() }

// Silent reports that no input is at hand, not even part of a TLS record.
func (c *Conn) Silent() bool { return !c.Readable() && (c.tls == nil || !c.tls.records.cutShort()) }

// LimitReads bounds the following reads; the zero time does not.
func (c *Conn) LimitReads(deadline time.Time) {
	if had := c.hasDeadline.Swap(!deadline.IsZero()); had || !deadline.IsZero() {
		_ = c.SetReadDeadline(deadline) // On a closed socket the read fails too.
	}
}

// InterruptRead makes a read in another goroutine time out.
func (c *Conn) InterruptRead() { c.LimitReads(time.Unix(1, 0)) }

// TimedOut reports whether a read ended at its deadline.
func TimedOut(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }

// Readable reports whether a read would return at once.
func (c *Conn) Readable() bool {
	if c.tls != nil {
		return c.tls.readable()
	}
	return c.hasBytes()
}

func (c *Conn) hasBytes() (ready bool) {
	raw, err := c.tcp.SyscallConn()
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

// Finish sends what is queued and closes. Closing with input unread or still
// to come resets the connection, which could cost the client its last replies.
func (c *Conn) Finish() {
	expectInput := c.midInput
	if c.tls != nil {
		expectInput = expectInput || c.tls.records.cutShort()
		_ = c.tls.CloseWrite() // It fails if there is nobody to say goodbye to.
	}
	if c.AwaitUnsentBelow(1) == nil && (expectInput || c.hasBytes()) {
		if c.tcp.CloseWrite() == nil {
			dropInput(c.tcp)
		}
	}
	c.BeforeClosing(nil)
	_ = c.Close()
	if c.duplicate != nil {
		dropInput(c.duplicate)
		_ = c.duplicate.Close()
	}
	c.end()
}

// keepOpenInKernel saves the replies in the kernel, whose pops stay done, from the reset that closing could cause.
func (c *Conn) keepOpenInKernel() {
	if c.tcp.CloseWrite() == nil {
		c.duplicate, _ = c.tcp.File() // Without a spare descriptor the socket just closes.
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
