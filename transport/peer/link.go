package peer

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"raftlist/fsm/entry"
	"raftlist/transport/pause"
	"raftlist/transport/spill"
)

// MaxFrameBytes is the largest payload a link carries.
const MaxFrameBytes = 1 << 30

const (
	// A frame is a payload length (4 bytes, big-endian), a kind and the payload.
	headerBytes = 5
	// keepAliveLength marks a keep-alive, which leaves every kind to the caller.
	keepAliveLength = 1<<32 - 1

	keepAliveInterval = 100 * time.Millisecond
	linkPatience      = 500 * time.Millisecond
	linkStall         = 10 * time.Second
	// A frame of any size is accepted while less than this waits before it.
	maxBacklogBytes = 256 << 20
	linkBufferBytes = 64 << 10
	// A payload's memory starts at most this large and grows as bytes arrive.
	firstPayloadBytes = 1 << 20
)

var (
	// ErrBacklog reports a link closed because its peer fell too far behind.
	ErrBacklog = errors.New("too many unsent bytes on the link")
	// ErrFrameTooLarge reports a payload over MaxFrameBytes.
	ErrFrameTooLarge = errors.New("link frame over 1 GiB")
)

// Link is a framed duplex stream between two nodes. Any error closes it.
type Link struct {
	peer   uint64
	socket *socket
	conn   *spill.Conn
	writer io.Writer // conn, or TLS over it
	reader *bufio.Reader
	header [headerBytes]byte // Receive's
	sent   atomic.Bool       // since the last keep-alive tick

	mu    sync.Mutex
	frame []byte
}

// DialLink opens a link to the given node of this cluster.
func (p *Port) DialLink(ctx context.Context, node uint64, address string) (*Link, error) {
	s, err := p.dial(ctx, kindLink, node, address)
	if err != nil {
		return nil, err
	}
	return newLink(s, node), nil
}

// linkWire never blocks a writer, and fails a reader on silence. It lies below
// the encryption, so that part of a record counts as a sign of life.
type linkWire struct {
	*spill.Conn
	reader *watchfulReader
}

func (w linkWire) Read(p []byte) (int, error) { return w.reader.Read(p) }

func newLink(s *socket, peer uint64) *Link {
	conn := spill.New(s.tcp, linkStall)
	stream := s.through(linkWire{conn, &watchfulReader{conn: conn, patience: linkPatience}})
	l := &Link{peer: peer, socket: s, conn: conn, writer: stream, reader: bufio.NewReaderSize(stream, linkBufferBytes)}
	time.AfterFunc(pause.ToBeat(keepAliveInterval), l.keepAlive)
	return l
}

// Peer returns the id of the node at the other end.
func (l *Link) Peer() uint64 { return l.peer }

// Supports returns the newest version of the node at the other end.
func (l *Link) Supports() entry.Version { return l.socket.supports }

// Send queues one frame and never waits for the peer. It is safe from many
// goroutines, and frames arrive in the order of the calls.
func (l *Link) Send(kind byte, payload []byte) error {
	if len(payload) > MaxFrameBytes {
		return l.fail(ErrFrameTooLarge)
	}
	l.sent.Store(true)
	return l.write(uint32(len(payload)), kind, payload)
}

func (l *Link) write(length uint32, kind byte, payload []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if length != keepAliveLength && l.conn.Unsent() >= maxBacklogBytes {
		return l.fail(ErrBacklog)
	}
	// A small frame leaves in one system call.
	head := min(len(payload), linkBufferBytes)
	l.frame = append(binary.BigEndian.AppendUint32(l.frame[:0], length), kind)
	l.frame = append(l.frame, payload[:head]...)
	_, err := l.writer.Write(l.frame)
	if err == nil && head < len(payload) {
		_, err = l.writer.Write(payload[head:])
	}
	if err != nil {
		return l.fail(err)
	}
	return nil
}

// keepAlive runs on every tick until the link has failed.
func (l *Link) keepAlive() {
	if l.sent.Swap(false) || l.write(keepAliveLength, 0, nil) == nil {
		time.AfterFunc(pause.ToBeat(keepAliveInterval), l.keepAlive)
	}
}

// Receive returns the next frame in a fresh slice. Only one goroutine may call
// it. It fails with ErrSilent when no byte has arrived for about half a second.
func (l *Link) Receive() (kind byte, payload []byte, err error) {
	for {
		if _, err := io.ReadFull(l.reader, l.header[:]); err != nil {
			return 0, nil, l.fail(err)
		}
		length := binary.BigEndian.Uint32(l.header[:])
		if length == keepAliveLength {
			continue
		}
		if length > MaxFrameBytes {
			return 0, nil, l.fail(ErrFrameTooLarge)
		}
		if payload, err = readPayload(l.reader, int(length)); err != nil {
			return 0, nil, l.fail(err)
		}
		return l.header[headerBytes-1], payload, nil
	}
}

func readPayload(r io.Reader, length int) ([]byte, error) {
	payload := make([]byte, min(length, firstPayloadBytes))
	for filled := 0; ; {
		if _, err := io.ReadFull(r, payload[filled:]); err != nil {
			return nil, err
		}
		if filled = len(payload); filled == length {
			return payload, nil
		}
		grown := make([]byte, min(length, 4*filled))
		copy(grown, payload)
		payload = grown
	}
}

func (l *Link) fail(err error) error {
	_ = l.Close()
	return fmt.Errorf("link to node %016x: %w", l.peer, err)
}

// Close ends the link and drops what it has not sent. It may be called again.
func (l *Link) Close() error {
	if !l.socket.release() {
		_ = l.conn.Close() // the socket is closed already; this frees the queue
		return nil
	}
	return l.conn.Close()
}
