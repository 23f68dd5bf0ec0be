package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/raft"

	"raftlist/fsm/reply"
	"raftlist/node/consensus"
	"raftlist/node/consensus/hraft"
	"raftlist/transport/resp"
)

// Joining is the reply to RAFTLIST MEMBER ADD while the node does not vote yet. Then it is OK.
const Joining = "JOINING"

func offerMembership(server *resp.Server, f *frontend) {
	server.Offer("status", func(ctx context.Context, _ [][]byte, out *reply.Writer, _ func() error) error {
		encoded, err := json.Marshal(f.clusterStatus(ctx))
		if err == nil {
			out.Bulk(encoded)
		}
		return err
	})
	server.Offer("member", f.changeMembership)
}

func (f *frontend) changeMembership(ctx context.Context, args [][]byte, out *reply.Writer, _ func() error) error {
	action := strings.ToLower(string(args[0]))
	if len(args) != 2 || action != "add" && action != "remove" {
		return errors.New("syntax error: write RAFTLIST MEMBER ADD or REMOVE, and one member")
	}
	member := f.member.Load()
	if member == nil {
		return errors.New("this node has not found its cluster yet; ask another node")
	}
	typed := strings.TrimSpace(string(args[1]))

	found, err := FindMember(f.members(ctx), typed)
	done := true
	switch {
	case action == "add" && err == nil:
		done, err = member.CheckJoin(ctx, found.PeerAddress)
	case action == "add":
		done, err = member.CheckJoin(ctx, typed)
	case err == nil:
		err = member.Remove(ctx, hraft.NodeID(raft.ServerID(found.ID)))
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
