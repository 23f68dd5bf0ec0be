package consensus

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/raft"

	"raftlist/fsm/entry"
	"raftlist/transport/peer"
)

// Seat is one member, and what it said when asked just now.
type Seat struct {
	Node    uint64
	Address string
	Voter   bool
	// Absence is why the member could not be reached. If it is set, the rest is zero.
	Absence error
	Leading bool
	Applied uint64
	// Supports is the newest version that the member can run.
	Supports entry.Version
}

// Roster returns the members that this node knows of, by address. It needs no
// leader, and waits at most a second for those that do not answer.
func (m *Member) Roster(ctx context.Context) []Seat { return rollCall(ctx, m.Raft, m.Port, m.self) }

func rollCall(ctx context.Context, r *raft.Raft, port *peer.Port, self uint64) []Seat {
	var own, others []Seat
	var addresses []string
	for _, server := range r.GetConfiguration().Configuration().Servers {
		seat := Seat{Node: NodeID(server.ID), Address: string(server.Address), Voter: server.Suffrage == raft.Voter}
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
			seat.Absence = errors.New("no answer in time")
		case answer.err != nil:
			seat.Absence = answer.err
		case answer.Node != seat.Node:
			seat.Absence = errors.New("another node answers at its address")
		case !answer.Running:
			seat.Absence = errors.New("it is still starting")
		default:
			seat.Leading, seat.Applied, seat.Supports = answer.Leading, answer.Applied, answer.Supports
		}
	}
	seats := append(own, others...)
	slices.SortFunc(seats, func(a, b Seat) int { return compareAddresses(a.Address, b.Address) })
	return seats
}
