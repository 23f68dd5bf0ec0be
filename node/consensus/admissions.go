package consensus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/hashicorp/raft"
	"golang.org/x/sync/semaphore"

	"raftlist/fsm/entry"
	"raftlist/node/consensus/hraft"
	"raftlist/transport/peer"
)

const changeTimeout = 5 * time.Second

var errBusy = errors.New("another change of membership is under way")

// application is a node's request to be a voter at the address it calls from.
type application struct {
	Admitted bool `json:"admitted"` // it has been a member
	CaughtUp bool `json:"caught_up"`
}

type standing string

const (
	standingNonvoter standing = "nonvoter"
	standingVoter    standing = "voter"
	standingRemoved  standing = "removed"
)

// decision is the leader's answer to an application.
type decision struct {
	Standing standing `json:"standing"`
	Commit   uint64   `json:"commit"` // the index to catch up with
}

// admissions is the leader's side of membership. It remembers nothing: each step
// follows from Raft's configuration and the node applies until it is done, so
// any later leader can carry on.
type admissions struct {
	self      uint64
	version   func() entry.Version
	raft      *raft.Raft
	transport *peer.Transport
	port      *peer.Port
	logger    *slog.Logger
	busy      *semaphore.Weighted
}

func (a *admissions) decide(ctx context.Context, node peer.Caller, asked application) (decision, error) {
	if !a.busy.TryAcquire(1) {
		return decision{}, errBusy
	}
	defer a.busy.Release(1)
	if a.raft.State() != raft.Leader {
		return decision{}, raft.ErrNotLeader
	}
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	result, err := a.advance(ctx, node, asked)
	return decision{Standing: result, Commit: a.raft.CommitIndex()}, err
}

func (a *admissions) advance(ctx context.Context, node peer.Caller, asked application) (standing, error) {
	id, address := hraft.ServerID(node.Node), raft.ServerAddress(node.Address)
	member, occupant := lookUp(a.raft, id, address)
	switch {
	case member == nil && asked.Admitted:
		return standingRemoved, a.confirmAbsent(ctx, id)
	case member != nil && member == occupant && member.Suffrage == raft.Voter:
		return standingVoter, nil
	case member != nil && member == occupant && asked.Admitted && !asked.CaughtUp:
		// A node not yet admitted is added again below: the entry that added it
		// may be uncommitted, and it takes this answer as final.
		return standingNonvoter, nil
	}
	if err := a.confirmAt(ctx, node); err != nil {
		return "", err
	}
	if member == nil {
		if err := a.confirmNoneLeftBehind(); err != nil {
			return "", err
		}
	}
	if member != nil && member != occupant {
		if err := a.confirmLeft(ctx, node, member.Address); err != nil {
			return "", err
		}
	}
	if occupant != nil && occupant != member {
		if err := a.vacate(ctx, *occupant, member == nil); err != nil {
			return "", err
		}
	}
	if member != nil && (member.Suffrage == raft.Voter || asked.CaughtUp) {
		return standingVoter, a.change(ctx, "set a voter", id, address, func() raft.Future {
			return a.raft.AddVoter(id, address, 0, changeTimeout)
		})
	}
	return standingNonvoter, a.change(ctx, "added a member, to vote once it has caught up", id, address, func() raft.Future {
		return a.raft.AddNonvoter(id, address, 0, changeTimeout)
	})
}

// lookUp returns the member with an id and the member at an address, or nil for each.
func lookUp(r *raft.Raft, id raft.ServerID, address raft.ServerAddress) (member, occupant *raft.Server) {
	for _, server := range r.GetConfiguration().Configuration().Servers {
		if server.ID == id {
			member = &server
		}
		if server.Address == address {
			occupant = &server
		}
	}
	return member, occupant
}

// confirmAbsent guards the one answer that cannot be taken back. The barrier
// shows that this leader is current and the removal committed.
func (a *admissions) confirmAbsent(ctx context.Context, id raft.ServerID) error {
	if err := await(ctx, func() raft.Future { return a.raft.Barrier(changeTimeout) }); err != nil {
		return err
	}
	if member, _ := lookUp(a.raft, id, ""); member != nil {
		return errors.New("the membership has just changed")
	}
	return nil
}

// confirmAt checks that the node is the one the leader reaches at its address,
// so that a mistyped address cannot push out a living member.
func (a *admissions) confirmAt(ctx context.Context, node peer.Caller) error {
	there, err := askStatus(ctx, a.port, node.Address)
	if err != nil {
		return fmt.Errorf("the leader cannot reach this node at %s: %w", node.Address, err)
	}
	if there.Node != node.Node {
		return fmt.Errorf("the leader finds another node at %s; give this one its own peer address", node.Address)
	}
	if there.Supports < a.version() { // The version has risen since the handshake.
		return peer.ErrOutdated
	}
	return nil
}

func (a *admissions) change(ctx context.Context, done string, id raft.ServerID, address raft.ServerAddress, start func() raft.Future) error {
	err := await(ctx, start)
	if err == nil {
		a.logger.Info(done, "node", id, "address", address)
	}
	return err
}
