package hraft

import (
	"errors"
	"os"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"raftlist/transport/pause"
)

const (
	// An append carries entries up to this size in all, or one larger entry.
	appendBytes   = 8 << 20
	retryInterval = 50 * time.Millisecond
)

// outbound makes this node's calls to others, each in its lane.
type outbound struct {
	*raft.NetworkTransport
	network Network
	history history
	state   *state
	plain   *plainAppends
	// upgraded is Config.Upgraded.
	upgraded func() bool
	// snapshotWanted yields a log index when a follower is stuck until this node has
	// a snapshot that reaches the index, and a log that lacks entry 1.
	snapshotWanted chan uint64
}

func newOutbound(network Network, history history, state *state, upgraded func() bool, logger hclog.Logger) *outbound {
	plain := newPlainAppends(network, logger)
	return &outbound{newNetworkTransport(network, plain, logger), network, history, state, plain, upgraded, make(chan uint64, 1)}
}

// AppendEntries sends the entries in pieces of bounded size. While the follower
// is unreachable it keeps trying, because Raft would back off for up to ten
// seconds and ignore the follower that long after its return.
func (t *outbound) AppendEntries(id raft.ServerID, address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	if isHeartbeat(request) {
		return t.NetworkTransport.AppendEntries(id, quickLane.route(id, address), request, response)
	}
	piece, rest := *request, request.Entries
	for {
		count := entriesThatFit(rest)
		piece.Entries, rest = rest[:count], rest[count:]
		piece.LeaderCommitIndex = request.LeaderCommitIndex
		piece.LeaderCommitIndex = matchedCommit(&piece)
		err := t.retry(id, address, request.Term, func() error {
			if err := t.sendAppend(id, appendLane.route(id, address), &piece, response); err != nil {
				return err
			}
			return t.handleClearedTail(&piece, response)
		})
		if err != nil || !response.Success || len(rest) == 0 {
			return err
		}
		last := piece.Entries[count-1]
		piece.PrevLogEntry, piece.PrevLogTerm = last.Index, last.Term
	}
}

func (t *outbound) sendAppend(id raft.ServerID, route raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	if t.upgraded() {
		return t.plain.send(route, request, response)
	}
	return t.NetworkTransport.AppendEntries(id, route, request, response)
}

// matchedCommit does not pass what a request shows to match, since a follower commits up to that index whatever it holds there.
func matchedCommit(r *raft.AppendEntriesRequest) uint64 {
	return min(r.LeaderCommitIndex, r.PrevLogEntry+uint64(len(r.Entries)))
}

// openPipeline opens a stream for a pipeline, which only an upgraded cluster has.
func (t *outbound) openPipeline(id raft.ServerID, address raft.ServerAddress) (*plainStream, error) {
	return t.plain.dial(appendLane.route(id, address))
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

// retry repeats a failing call while this node leads in that term and the
// follower is a member at that address.
func (t *outbound) retry(id raft.ServerID, address raft.ServerAddress, term uint64, call func() error) error {
	for {
		err := call()
		if err == nil || !pause.For(t.network.Context(), retryInterval) || !t.state.replicatesTo(id, address, term) {
			return err
		}
	}
}

// RequestVote implements raft.Transport.
func (t *outbound) RequestVote(id raft.ServerID, address raft.ServerAddress, request *raft.RequestVoteRequest, response *raft.RequestVoteResponse) error {
	return pastDeadConnections(func() error {
		return t.NetworkTransport.RequestVote(id, quickLane.route(id, address), request, response)
	})
}

// RequestPreVote implements raft.WithPreVote.
func (t *outbound) RequestPreVote(id raft.ServerID, address raft.ServerAddress, request *raft.RequestPreVoteRequest, response *raft.RequestPreVoteResponse) error {
	return pastDeadConnections(func() error {
		return t.NetworkTransport.RequestPreVote(id, quickLane.route(id, address), request, response)
	})
}

// TimeoutNow implements raft.Transport.
func (t *outbound) TimeoutNow(id raft.ServerID, address raft.ServerAddress, request *raft.TimeoutNowRequest, response *raft.TimeoutNowResponse) error {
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
