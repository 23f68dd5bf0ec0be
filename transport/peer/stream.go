package peer

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/raft"
)

const (
	// maxMessageBytes leaves room for one entry of MaxEntryBytes and its envelope.
	maxMessageBytes = MaxEntryBytes + 1<<20
	// A follower reads a snapshot in Raft's main loop and cannot vote meanwhile,
	// so it must soon give up on a leader that freezes halfway.
	inboundPatience = 2 * time.Second
	// installSnapshotType is the first byte of that call in Raft's wire format.
	installSnapshotType = 2
	writeSliceBytes     = 1 << 20
)

var errMessageTooLarge = errors.New("raft message over the size limit")

// ServerID returns Raft's name for a node.
func ServerID(node uint64) raft.ServerID { return raft.ServerID(fmt.Sprintf("%016x", node)) }

// NodeID is the inverse of ServerID. It returns 0 for anything else.
func NodeID(id raft.ServerID) uint64 {
	node, err := strconv.ParseUint(string(id), 16, 64)
	if err != nil {
		return 0
	}
	return node
}

// A lane is a class of Raft calls, named by how long one may make no progress.
// Each has its own connections.
type lane string

const (
	quickLane    lane = "1s"  // heartbeats and votes
	appendLane   lane = "10s" // the answer waits for a sync
	snapshotLane lane = "5m"  // the answer waits for a restore
)

// route packs what Dial needs into the one string that Raft's transport hands
// it and pools connections by.
func (l lane) route(id raft.ServerID, address raft.ServerAddress) raft.ServerAddress {
	return raft.ServerAddress(string(l) + " " + string(id) + " " + string(address))
}

// streamLayer is the port as Raft's network transport sees it.
type streamLayer struct{ port *Port }

func (l streamLayer) Dial(route raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	name, rest, _ := strings.Cut(string(route), " ")
	id, address, _ := strings.Cut(rest, " ")
	patience, err := time.ParseDuration(name)
	if err != nil {
		return nil, err
	}
	s, err := l.port.dial(l.port.ctx, kindRaft, NodeID(raft.ServerID(id)), address)
	if err != nil {
		return nil, err
	}
	return &outboundStream{Conn: s, patience: patience}, nil
}

func (l streamLayer) Accept() (net.Conn, error) {
	select {
	case conn := <-l.port.streams:
		return conn, nil
	case <-l.port.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l streamLayer) Close() error   { return l.port.Close() }
func (l streamLayer) Addr() net.Addr { return advertised(l.port.config.Address) }

// advertised is an address that may hold a host name.
type advertised string

func (advertised) Network() string  { return "tcp" }
func (a advertised) String() string { return string(a) }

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

// inboundStream bounds each request in size and in silence. Calls are never
// pipelined, so a request is all that is read between two answers.
type inboundStream struct {
	net.Conn
	reader   watchfulReader
	received int
	snapshot bool // streamed to disk, so of any size
}

func newInboundStream(conn net.Conn) *inboundStream {
	return &inboundStream{Conn: conn, reader: watchfulReader{conn: conn, patience: inboundPatience}}
}

func (s *inboundStream) Read(p []byte) (n int, err error) {
	switch {
	case s.received == 0:
		n, err = s.reader.readIdle(p)
		s.snapshot = n > 0 && p[0] == installSnapshotType
	case s.received > maxMessageBytes && !s.snapshot:
		err = errMessageTooLarge
	default:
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
