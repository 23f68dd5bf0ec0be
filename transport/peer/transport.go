package peer

import (
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"raftlist/transport/pause"
)

// MaxEntryBytes is the largest log entry that can be replicated. A larger one
// must never be given to Raft.
const MaxEntryBytes = 64 << 20

const (
	// An append carries entries up to this size in all, or one larger entry.
	appendBytes       = 8 << 20
	retryInterval     = 50 * time.Millisecond
	pooledConnections = 2
)

// RaftState is what the transport reads of its own *raft.Raft.
type RaftState interface {
	State() raft.RaftState
	CurrentTerm() uint64
	LeaderWithID() (raft.ServerAddress, raft.ServerID)
	GetConfiguration() raft.ConfigurationFuture
}

// Transport is Raft's network transport over a port, with the library's unsafe
// and slow corners closed. Closing it closes the port.
type Transport struct {
	*raft.NetworkTransport
	port       *Port
	held       Holdings
	state      atomic.Pointer[RaftState]
	calls      chan raft.RPC // to Raft's main loop
	heartbeats chan raft.RPC // answered already, still to be seen by the main loop
	wanted     chan uint64
	opened     time.Time
	heard      atomic.Uint64
	heardAt    atomic.Int64 // since opened
	entering   sync.Mutex   // held to send on calls
}

// NewTransport takes over the port's Raft streams. Call Attach once Raft exists.
func NewTransport(port *Port, held Holdings, logger hclog.Logger) *Transport {
	t := &Transport{
		NetworkTransport: raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
			Stream:  streamLayer{port},
			Logger:  logger,
			MaxPool: pooledConnections,
			// No pipelining: it deadlocks after a few rejected appends.
			MaxRPCsInFlight:         1,
			MsgpackUseNewTimeFormat: true,
		}),
		port:       port,
		held:       held,
		opened:     time.Now(),
		calls:      make(chan raft.RPC),
		heartbeats: make(chan raft.RPC, 1),
		wanted:     make(chan uint64, 1),
	}
	t.NetworkTransport.SetHeartbeatHandler(t.receiveHeartbeat)
	go t.relay(t.NetworkTransport.Consumer())
	go t.relay(t.heartbeats)
	return t
}

// Attach tells the transport which Raft it serves.
func (t *Transport) Attach(state RaftState) { t.state.Store(&state) }

// AppendEntries sends the entries in pieces of bounded size. While the follower
// is unreachable it keeps trying, because Raft would back off for up to ten
// seconds and ignore the follower that long after its return.
func (t *Transport) AppendEntries(id raft.ServerID, address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	if isHeartbeat(request) {
		return t.NetworkTransport.AppendEntries(id, quickLane.route(id, address), request, response)
	}
	piece, rest := *request, request.Entries
	for {
		count := entriesThatFit(rest)
		piece.Entries, rest = rest[:count], rest[count:]
		// A follower commits up to this index whatever it holds there, so it
		// must not pass what this piece shows to match.
		piece.LeaderCommitIndex = min(request.LeaderCommitIndex, piece.PrevLogEntry+uint64(count))
		err := t.persist(id, address, request.Term, func() error {
			if err := t.NetworkTransport.AppendEntries(id, appendLane.route(id, address), &piece, response); err != nil {
				return err
			}
			return t.rescue(&piece, response)
		})
		if err != nil || !response.Success || len(rest) == 0 {
			return err
		}
		last := piece.Entries[count-1]
		piece.PrevLogEntry, piece.PrevLogTerm = last.Index, last.Term
	}
}

func isHeartbeat(r *raft.AppendEntriesRequest) bool {
	return r.PrevLogEntry == 0 && len(r.Entries) == 0 && r.LeaderCommitIndex == 0
}

func entriesThatFit(entries []*raft.Log) int {
	size := 0
	for i, entry := range entries {
		if size += len(entry.Data) + len(entry.Extensions); size > appendBytes && i > 0 {
			return i
		}
	}
	return len(entries)
}

// persist repeats a failing call while this node leads in that term and the
// follower is a member at that address.
func (t *Transport) persist(id raft.ServerID, address raft.ServerAddress, term uint64, call func() error) error {
	for {
		err := call()
		if err == nil || !pause.For(t.port.ctx, retryInterval) || !t.leads(id, address, term) {
			return err
		}
	}
}

func (t *Transport) leads(id raft.ServerID, address raft.ServerAddress, term uint64) bool {
	state := t.state.Load()
	if state == nil || (*state).State() != raft.Leader || (*state).CurrentTerm() != term {
		return false
	}
	return slices.ContainsFunc((*state).GetConfiguration().Configuration().Servers, func(s raft.Server) bool {
		return s.ID == id && s.Address == address
	})
}

// RequestVote implements raft.Transport.
func (t *Transport) RequestVote(id raft.ServerID, address raft.ServerAddress, request *raft.RequestVoteRequest, response *raft.RequestVoteResponse) error {
	return pastDeadConnections(func() error {
		return t.NetworkTransport.RequestVote(id, quickLane.route(id, address), request, response)
	})
}

// RequestPreVote implements raft.WithPreVote.
func (t *Transport) RequestPreVote(id raft.ServerID, address raft.ServerAddress, request *raft.RequestPreVoteRequest, response *raft.RequestPreVoteResponse) error {
	return pastDeadConnections(func() error {
		return t.NetworkTransport.RequestPreVote(id, quickLane.route(id, address), request, response)
	})
}

// TimeoutNow implements raft.Transport.
func (t *Transport) TimeoutNow(id raft.ServerID, address raft.ServerAddress, request *raft.TimeoutNowRequest, response *raft.TimeoutNowResponse) error {
	return t.NetworkTransport.TimeoutNow(id, quickLane.route(id, address), request, response)
}

// pastDeadConnections repeats a call that is safe to repeat. Connections pooled
// before a peer restarted would otherwise cost an election round each.
func pastDeadConnections(call func() error) error {
	err := call()
	for i := 0; i < pooledConnections && err != nil && !errors.Is(err, os.ErrDeadlineExceeded); i++ {
		err = call()
	}
	return err
}
