package peer

import (
	"errors"
	"net"
	"time"
)

const (
	// A follower cannot vote while it reads a snapshot, so it must soon give up on a leader that freezes halfway.
	inboundPatience = 2 * time.Second
	// A long one is dear to start again, so each patienceBytes that have arrived earn it another second.
	patienceBytes      = 512 << 20
	maxInboundPatience = 10 * time.Second
	writeSliceBytes    = 1 << 20
)

var errMessageTooLarge = errors.New("raft message over the size limit")

// DialStream opens a stream for Raft's calls to a node of this cluster.
// A read or write fails once it has made no progress for patience.
func (p *Port) DialStream(node uint64, address string, patience time.Duration) (net.Conn, error) {
	s, err := p.dial(p.ctx, kindRaft, node, address)
	if err != nil {
		return nil, err
	}
	return &outboundStream{Conn: s, patience: patience}, nil
}

// AcceptStream returns the next stream that another node has dialed.
// maxBytes says how large a request on it may be, from its first byte.
func (p *Port) AcceptStream(maxBytes func(first byte) int) (net.Conn, error) {
	select {
	case conn := <-p.streams:
		return newInboundStream(conn, maxBytes), nil
	case <-p.ctx.Done():
		return nil, net.ErrClosed
	}
}

// outboundStream times out on lack of progress, so that size alone fails no call.
type outboundStream struct {
	net.Conn
	patience time.Duration
}

func (s *outboundStream) Read(p []byte) (int, error) {
	if err := s.SetReadDeadline(time.Now().Add(s.patience)); err != nil {
		return 0, err
	}
	return s.Conn.Read(p)
}

func (s *outboundStream) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		if err = s.SetWriteDeadline(time.Now().Add(s.patience)); err == nil {
			var n int
			n, err = s.Conn.Write(p[written:min(len(p), written+writeSliceBytes)])
			written += n
		}
	}
	return written, err
}

// inboundStream bounds each request in size and in silence. It takes all that is
// read between two answers for one request. Only small requests are ever pipelined.
type inboundStream struct {
	net.Conn
	reader   watchfulReader
	maxBytes func(first byte) int
	// received and limit are those of the request that is being read.
	received, limit int
}

func newInboundStream(conn net.Conn, maxBytes func(first byte) int) *inboundStream {
	return &inboundStream{Conn: conn, reader: watchfulReader{conn: conn, patience: inboundPatience}, maxBytes: maxBytes}
}

func (s *inboundStream) Read(p []byte) (n int, err error) {
	switch {
	case s.received == 0:
		if n, err = s.reader.readIdle(p); n > 0 {
			s.limit = s.maxBytes(p[0])
		}
	case s.received > s.limit:
		err = errMessageTooLarge
	default:
		s.reader.patience = min(inboundPatience+time.Duration(s.received/patienceBytes)*time.Second, maxInboundPatience)
		if n, err = s.reader.Read(p); err != nil {
			_ = s.Close() // or Raft would wait again, to discard the rest
		}
	}
	s.received += n
	return n, err
}

func (s *inboundStream) Write(p []byte) (int, error) {
	s.received = 0
	return s.Conn.Write(p)
}
