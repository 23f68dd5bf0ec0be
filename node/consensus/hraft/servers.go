package hraft

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/hashicorp/raft"
)

// ServerID returns Raft's name for a node.
func ServerID(node uint64) raft.ServerID { return raft.ServerID(fmt.Sprintf("%016x", node)) }

// NodeID is the inverse of ServerID. It returns 0 for anything else.
func NodeID[ID ~string](id ID) uint64 {
	node, err := strconv.ParseUint(string(id), 16, 64)
	if err != nil {
		return 0
	}
	return node
}

func serversOf(r raftState) []raft.Server { return r.GetConfiguration().Configuration().Servers }

// Nodes lists the members, whether or not they vote.
func (i *Instance) Nodes() (nodes []uint64) {
	for _, server := range i.Servers() {
		nodes = append(nodes, NodeID(server.ID))
	}
	return nodes
}

// IsVoter reports whether a node is a member that votes.
func (i *Instance) IsVoter(node uint64) bool {
	return slices.ContainsFunc(i.Servers(), func(s raft.Server) bool { return s.ID == ServerID(node) && s.Suffrage == raft.Voter })
}

func isMajority(servers []raft.Server, nodes []uint64) bool {
	voters, among := 0, 0
	for _, server := range servers {
		if server.Suffrage == raft.Voter {
			if voters++; slices.Contains(nodes, NodeID(server.ID)) {
				among++
			}
		}
	}
	return among > voters/2
}
