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

// joinRequest is a node's request to be a voter at the address it calls from.
type joinRequest struct {
	Admitted bool `json:"admitted"` // it has been a member
	CaughtUp bool `json:"caught_up"`
}

// role is what a node is to the cluster.
type role string

const (
	roleNonvoter role = "nonvoter"
	roleVoter    role = "voter"
	roleRemoved  role = "removed"
)

// changeReply is the leader's answer to a joinRequest or a removal.
type changeReply struct {
	Role   role   `json:"standing"`
	Commit uint64 `json:"commit"` // the index to catch up with
}

// membership is the leader's side of membership. It remembers nothing: each step
// follows from Raft's configuration and the node asks until it is done, so
// any later leader can carry on.
type membership struct {
	self    uint64
	version func() entry.Version
	raft    *hraft.Instance
	port    *peer.Port
	logger  *slog.Logger
	busy    *semaphore.Weighted
}

func (m *membership) decide(ctx context.Context, node peer.Caller, asked joinRequest) (changeReply, error) {
	if !m.busy.TryAcquire(1) {
		return changeReply{}, errBusy
	}
	defer m.busy.Release(1)
	if m.raft.State() != raft.Leader {
		return changeReply{}, raft.ErrNotLeader
	}
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	result, err := m.advance(ctx, node, asked)
	return changeReply{Role: result, Commit: m.raft.CommitIndex()}, err
}

func (m *membership) advance(ctx context.Context, node peer.Caller, asked joinRequest) (role, error) {
	id, address := hraft.ServerID(node.Node), raft.ServerAddress(node.Address)
	member, occupant := lookUp(m.raft, id, address)
	switch {
	case member == nil && asked.Admitted:
		return roleRemoved, m.confirmAbsent(ctx, id)
	case member != nil && member == occupant && member.Suffrage == raft.Voter:
		return roleVoter, nil
	case member != nil && member == occupant && asked.Admitted && !asked.CaughtUp:
		// A node not yet admitted is added again below: the entry that added it
		// may be uncommitted, and it takes this answer as final.
		return roleNonvoter, nil
	}
	if err := m.confirmAt(ctx, node); err != nil {
		return "", err
	}
	if member == nil {
		if err := m.confirmNoneLeftBehind(); err != nil {
			return "", err
		}
	}
	if member != nil && member != occupant {
		if err := m.confirmLeft(ctx, node, member.Address); err != nil {
			return "", err
		}
	}
	if occupant != nil && occupant != member {
		if err := m.freeAddress(ctx, *occupant, member == nil); err != nil {
			return "", err
		}
	}
	if member != nil && (member.Suffrage == raft.Voter || asked.CaughtUp) {
		return roleVoter, m.change(ctx, "set a voter", id, address, func() raft.Future {
			return m.raft.AddVoter(id, address, 0, changeTimeout)
		})
	}
	return roleNonvoter, m.change(ctx, "added a member, to vote once it has caught up", id, address, func() raft.Future {
		return m.raft.AddNonvoter(id, address, 0, changeTimeout)
	})
}

// confirmAbsent guards the one answer that cannot be taken back. The barrier
// shows that this leader is current and the removal committed.
func (m *membership) confirmAbsent(ctx context.Context, id raft.ServerID) error {
	if err := hraft.Await(ctx, func() raft.Future { return m.raft.Barrier(changeTimeout) }); err != nil {
		return err
	}
	if member, _ := lookUp(m.raft, id, ""); member != nil {
		return errors.New("the membership has just changed")
	}
	return nil
}

// confirmAt checks that the node is the one the leader reaches at its address,
// so that a mistyped address cannot push out a living member.
func (m *membership) confirmAt(ctx context.Context, node peer.Caller) error {
	there, err := askStatus(ctx, m.port, node.Address)
	if err != nil {
		return fmt.Errorf("the leader cannot reach this node at %s: %w", node.Address, err)
	}
	if there.Node != node.Node {
		return fmt.Errorf("the leader finds another node at %s; give this one its own peer address", node.Address)
	}
	if there.Supports < m.version() { // The version has risen since the handshake.
		return peer.ErrOutdated
	}
	return nil
}

// confirmLeft keeps a copy of a member from taking the place of the original.
func (m *membership) confirmLeft(ctx context.Context, node peer.Caller, former raft.ServerAddress) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if there, err := askStatus(ctx, m.port, string(former)); err == nil && there.Node == node.Node && there.Address != node.Address {
		return fmt.Errorf("this member still runs at %s; never run two nodes from copies of one directory", former)
	}
	return nil
}

// confirmNoneLeftBehind keeps a new node out while a member's address may be that of a cluster which this one
// was copied from. The new node would not know to avoid it, and as a leader would take the original over.
func (m *membership) confirmNoneLeftBehind() error {
	for node, address := range addressesOf(m.raft) {
		if m.port.Addresses.IsLeftBehind(address) {
			return fmt.Errorf("member %s is still recorded at %s, which the cluster has left; start it at its new address, or remove it first", hraft.ServerID(node), address)
		}
	}
	return nil
}

// freeAddress frees an address for the node that has been found there. A new node replaces the
// occupant, unless that lives on elsewhere. Otherwise the occupant stays a member: Raft allows
// no two members one address, so it has a placeholder until it asks to join from its new one.
func (m *membership) freeAddress(ctx context.Context, occupant raft.Server, forNewNode bool) error {
	lastAt, called := m.port.Addresses.Callers()[hraft.NodeID(occupant.ID)]
	if livesOn := hraft.NodeID(occupant.ID) == m.self || called && lastAt != string(occupant.Address); forNewNode && !livesOn {
		return m.change(ctx, "removed a member whose address a new node has taken", occupant.ID, occupant.Address, func() raft.Future {
			return m.raft.RemoveServer(occupant.ID, 0, changeTimeout)
		})
	}
	return m.change(ctx, "a member has left its address to another", occupant.ID, occupant.Address, func() raft.Future {
		return m.raft.AddNonvoter(occupant.ID, raft.ServerAddress("moved-"+occupant.ID), 0, changeTimeout) // A voter keeps its vote.
	})
}

func (m *membership) change(ctx context.Context, done string, id raft.ServerID, address raft.ServerAddress, start func() raft.Future) error {
	err := hraft.Await(ctx, start)
	if err == nil {
		m.logger.Info(done, "node", id, "address", address)
	}
	return err
}
