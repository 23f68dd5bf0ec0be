package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/node/consensus"
	"raftlist/node/consensus/hraft"
)

// Joining is the reply to RAFTLIST MEMBER ADD while the node does not vote yet. Then it is OK.
const Joining = "JOINING"

// The roles of a member.
const (
	RoleLeader   = "leader"
	RoleFollower = "follower"
	RoleJoining  = "joining" // it has no vote until it has caught up
	RoleUnknown  = "unknown" // it cannot be reached
)

// MemberStatus is one member as seen from this node.
type MemberStatus struct {
	// Name is the peer address, and ClientAddress empty, until this node has applied the member's first batch.
	Name          string `json:"name"`
	ID            string `json:"id"`
	ClientAddress string `json:"client_address"`
	PeerAddress   string `json:"peer_address"`
	Role          string `json:"role"`
	Voter         bool   `json:"voter"`
	Reachable     bool   `json:"reachable"`
	Problem       string `json:"problem,omitempty"` // why it is not reachable
	AppliedIndex  uint64 `json:"applied_index"`
	// Supports is the newest cluster version that a reachable member can run.
	Supports entry.Version `json:"supported_version"`
	// Lag is how many entries a reachable member is behind the most advanced one.
	Lag uint64 `json:"lag"`
}

// members asks every member how it is, for at most a second. It returns none until the node has a cluster.
func (a *Admin) members(ctx context.Context) []MemberStatus {
	members := []MemberStatus{}
	cluster := a.cluster.Load()
	if cluster == nil {
		return members
	}
	asked := cluster.Members(ctx)
	var furthest uint64
	for _, member := range asked {
		furthest = max(furthest, member.Applied)
	}
	for _, member := range asked {
		status := MemberStatus{ID: string(hraft.ServerID(member.Node)), PeerAddress: member.Address, Role: roleOf(member), Voter: member.Voter}
		status.Name, status.ClientAddress = a.profileOf(member)
		if member.Unreachable != nil {
			status.Problem = member.Unreachable.Error()
		} else {
			status.Reachable, status.AppliedIndex, status.Lag = true, member.Applied, furthest-member.Applied
			status.Supports = member.Supports
		}
		members = append(members, status)
	}
	return members
}

func (a *Admin) profileOf(member consensus.MemberStatus) (name, clientAddress string) {
	profile := a.config.Replica.Summary().Member(member.Node).Profile
	name, clientAddress = cmp.Or(profile.Name, member.Address), profile.Address
	if member.Node == a.config.Self {
		name = a.config.Profile.Name
	}
	return name, clientAddress
}

func (a *Admin) nameOf(member consensus.MemberStatus) string {
	name, _ := a.profileOf(member)
	return name
}

func roleOf(member consensus.MemberStatus) string {
	switch {
	case member.Unreachable != nil:
		return RoleUnknown
	case member.Leading:
		return RoleLeader
	case member.Voter:
		return RoleFollower
	}
	return RoleJoining
}

func (a *Admin) changeMembership(ctx context.Context, args [][]byte, out *reply.Writer, _ func() error) error {
	action := strings.ToLower(string(args[0]))
	if len(args) != 2 || action != "add" && action != "remove" {
		return errors.New("syntax error: write RAFTLIST MEMBER ADD or REMOVE, and one member")
	}
	cluster := a.cluster.Load()
	if cluster == nil {
		return errors.New("this node has not found its cluster yet; ask another node")
	}
	typed := strings.TrimSpace(string(args[1]))

	found, err := FindMember(a.members(ctx), typed)
	done := true
	switch {
	case action == "add" && err == nil:
		done, err = cluster.CheckJoin(ctx, found.PeerAddress)
	case action == "add":
		done, err = cluster.CheckJoin(ctx, typed)
	case err == nil:
		err = cluster.Remove(ctx, hraft.NodeID(found.ID))
	}
	if err == nil && done {
		out.OK()
	} else if err == nil {
		out.Status(Joining)
	}
	return err
}

// FindMember finds a member by its id, its peer address or else its name, in any letter case.
func FindMember(members []MemberStatus, typed string) (MemberStatus, error) {
	typed = strings.TrimSpace(typed)
	address, _ := consensus.TidyAddress(typed)
	var namesakes []MemberStatus
	var names []string
	for _, m := range members {
		if strings.EqualFold(m.ID, typed) || m.PeerAddress == address {
			return m, nil
		}
		if names = append(names, m.Name); strings.EqualFold(m.Name, typed) {
			namesakes = append(namesakes, m)
		}
	}
	switch len(namesakes) {
	case 0:
		return MemberStatus{}, fmt.Errorf("no member has the name, peer address or id %.100q; the members are %q", typed, names)
	case 1:
		return namesakes[0], nil
	}
	return MemberStatus{}, fmt.Errorf("%d members are named %q; give the id or peer address from `raftlist member list`", len(namesakes), typed)
}
