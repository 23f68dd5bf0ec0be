package hraft

import (
	"context"
	"math"
	"net"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

// MaxEntryBytes is the largest log entry that can be replicated. A larger one
// must never be given to Raft.
const MaxEntryBytes = 64 << 20

const (
	// maxMessageBytes leaves room for one entry of MaxEntryBytes and its envelope.
	maxMessageBytes = MaxEntryBytes + 1<<20
	// installSnapshotType is the first byte of that call in Raft's wire format.
	installSnapshotType = 2
	pooledConnections   = 2
)

// Network carries streams between the nodes of one cluster, as a *peer.Port does.
type Network interface {
	// Address returns this node's own, as other nodes dial it.
	Address() string
	// DialStream opens a stream that fails once it has made no progress for patience.
	DialStream(node uint64, address string, patience time.Duration) (net.Conn, error)
	// AcceptStream returns a stream whose requests are bounded in size, by their first byte.
	AcceptStream(maxBytes func(first byte) int) (net.Conn, error)
	// Probe checks that a node takes streams.
	Probe(ctx context.Context, node uint64, address string) error
	// Context returns one that ends when the network closes.
	Context() context.Context
	Close() error
}

// fullTransport names the optional parts too. Raft would silently do without pre-vote.
type fullTransport interface {
	raft.Transport
	raft.WithPreVote
	raft.WithClose
}

// newNetworkTransport returns the library's own transport. Closing it closes the network.
func newNetworkTransport(network Network, plain *plainAppends, logger hclog.Logger) *raft.NetworkTransport {
	return raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream:  streamLayer{network, plain},
		Logger:  logger,
		MaxPool: pooledConnections,
		// This turns off its own pipelines, which deadlock when they are full.
		MaxRPCsInFlight:         1,
		MsgpackUseNewTimeFormat: true,
	})
}

// A lane is a class of Raft calls, named by how long one may make no progress.
// Each has its own connections.
type lane string

const (
	quickLane    lane = "1s"  // heartbeats and votes
	appendLane   lane = "10s" // the answer waits for a sync
	snapshotLane lane = "5m"  // the answer waits for a restore
)

// extended is a lane with more patience.
func (l lane) extended(by time.Duration) lane { return l + lane(by.String()) }

// route packs what Dial needs into the one string that Raft's transport hands
// it and pools connections by.
func (l lane) route(id raft.ServerID, address raft.ServerAddress) raft.ServerAddress {
	return raft.ServerAddress(string(l) + " " + string(id) + " " + string(address))
}

// streamLayer is the network as Raft's transport sees it.
type streamLayer struct {
	Network
	plain *plainAppends
}

func (l streamLayer) Dial(route raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	return dialRoute(l.Network, route)
}

func dialRoute(network Network, route raft.ServerAddress) (net.Conn, error) {
	name, rest, _ := strings.Cut(string(route), " ")
	id, address, _ := strings.Cut(rest, " ")
	patience, err := time.ParseDuration(name)
	if err != nil {
		return nil, err
	}
	return network.DialStream(NodeID(raft.ServerID(id)), address, patience)
}

func (l streamLayer) Accept() (net.Conn, error) {
	conn, err := l.AcceptStream(maxRequestBytes)
	if err != nil {
		return nil, err
	}
	return &sortedStream{Conn: conn, plain: l.plain}, nil
}

func (l streamLayer) Addr() net.Addr { return advertised(l.Address()) }

// maxRequestBytes allows a snapshot any size, since it is streamed to disk.
func maxRequestBytes(first byte) int {
	if first == installSnapshotType {
		return math.MaxInt
	}
	return maxMessageBytes
}

// advertised is an address that may hold a host name.
type advertised string

func (advertised) Network() string  { return "tcp" }
func (a advertised) String() string { return string(a) }
