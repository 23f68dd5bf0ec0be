package consensus

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/fsm/entry"
	"raftlist/node/consensus/hraft"
	"raftlist/transport/pause"
	"raftlist/transport/peer"
)

const nonMemberInterval = 10 * time.Second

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
	// ClusterPort is zero for this node itself, and for a member that has none.
	ClusterPort ClusterPort
}

func askMembers(ctx context.Context, r *hraft.Instance, port *peer.Port, self uint64) []MemberStatus {
	var own, others []MemberStatus
	var addresses []string
	for _, server := range r.Servers() {
		member := MemberStatus{Node: hraft.NodeID(server.ID), Address: string(server.Address), Voter: server.Suffrage == raft.Voter}
		if member.Node == self {
			member.Leading, member.Applied, member.Supports = r.State() == raft.Leader, r.AppliedIndex(), entry.Newest
			own = append(own, member)
		} else {
			others, addresses = append(others, member), append(addresses, member.Address)
		}
	}
	for i, answer := range askAll(ctx, port, addresses) {
		switch member := &others[i]; {
		case errors.Is(answer.err, context.DeadlineExceeded):
			member.Unreachable = errors.New("no answer in time")
		case answer.err != nil:
			member.Unreachable = answer.err
		case answer.Node != member.Node:
			member.Unreachable = errors.New("another node answers at its address")
		case !answer.Running:
			member.Unreachable = errors.New("it is still starting")
		default:
			member.Leading, member.Applied, member.Supports = answer.Leading, answer.Applied, answer.Supports
			member.ClusterPort = answer.ClusterPort
		}
	}
	members := append(own, others...)
	slices.SortFunc(members, func(a, b MemberStatus) int { return compareAddresses(a.Address, b.Address) })
	return members
}

// addressesOf returns each member's recorded address.
func addressesOf(r *hraft.Instance) map[uint64]string {
	addresses := map[uint64]string{}
	for _, server := range r.Servers() {
		addresses[hraft.NodeID(server.ID)] = string(server.Address)
	}
	return addresses
}

// lookUp returns the member with an id and the member at an address, or nil for each.
func lookUp(r *hraft.Instance, id raft.ServerID, address raft.ServerAddress) (member, occupant *raft.Server) {
	for _, server := range r.Servers() {
		if server.ID == id {
			member = &server
		}
		if server.Address == address {
			occupant = &server
		}
	}
	return member, occupant
}

// voters has the address of each voter.
type voters map[uint64]string

func votersOf(r *hraft.Instance) voters {
	v := voters{}
	for _, server := range r.Servers() {
		if server.Suffrage == raft.Voter {
			v[hraft.NodeID(server.ID)] = string(server.Address)
		}
	}
	return v
}

func (v voters) has(node uint64) bool { return v[node] != "" }
func (v voters) majority() int        { return len(v)/2 + 1 }

// callNonMembers keeps calling the listed peers that are no members. Raft never dials those, so the port would
// not learn, and log, that one belongs to another cluster, as when this node was first started without --peers.
func callNonMembers(ctx context.Context, r *hraft.Instance, port *peer.Port, peers []string) {
	for {
		others := slices.Clone(peers)
		for _, server := range r.Servers() {
			others = slices.DeleteFunc(others, func(address string) bool { return address == string(server.Address) })
		}
		if askAll(ctx, port, others); !pause.For(ctx, nonMemberInterval) {
			return
		}
	}
}
