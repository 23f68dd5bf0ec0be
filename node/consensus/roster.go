package consensus

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/raft"

	"raftlist/fsm/entry"
	"raftlist/node/consensus/hraft"
	"raftlist/transport/peer"
)

// MemberStatus is one member, and what it said when asked just now.
type MemberStatus struct {
	Node    uint64
	Address string
	Voter   bool
	// Unreachable is why the member could not be reached. If it is set, the rest is zero.
	Unreachable error
	Leading     bool
	Applied     uint64
	// Supports is the newest version that the member can run.
	Supports entry.Version
}

// Members returns the members that this node knows of, by address. It needs no
// leader, and waits at most a second for those that do not answer.
func (m *Module) Members(ctx context.Context) []MemberStatus {
	return rollCall(ctx, m.Raft, m.Port, m.self)
}

func rollCall(ctx context.Context, r *raft.Raft, port *peer.Port, self uint64) []MemberStatus {
	var own, others []MemberStatus
	var addresses []string
	for _, server := range r.GetConfiguration().Configuration().Servers {
		seat := MemberStatus{Node: hraft.NodeID(server.ID), Address: string(server.Address), Voter: server.Suffrage == raft.Voter}
		if seat.Node == self {
			seat.Leading, seat.Applied, seat.Supports = r.State() == raft.Leader, r.AppliedIndex(), entry.Newest
			own = append(own, seat)
		} else {
			others, addresses = append(others, seat), append(addresses, seat.Address)
		}
	}
	for i, answer := range survey(ctx, port, addresses) {
		switch seat := &others[i]; {
		case errors.Is(answer.err, context.DeadlineExceeded):
			seat.Unreachable = errors.New("no answer in time")
		case answer.err != nil:
			seat.Unreachable = answer.err
		case answer.Node != seat.Node:
			seat.Unreachable = errors.New("another node answers at its address")
		case !answer.Running:
			seat.Unreachable = errors.New("it is still starting")
		default:
			seat.Leading, seat.Applied, seat.Supports = answer.Leading, answer.Applied, answer.Supports
		}
	}
	seats := append(own, others...)
	slices.SortFunc(seats, func(a, b MemberStatus) int { return compareAddresses(a.Address, b.Address) })
	return seats
}
