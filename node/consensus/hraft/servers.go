// Package hraft holds what leans on the internals of hashicorp/raft.
package hraft

import (
	"fmt"
	"strconv"

	"github.com/hashicorp/raft"
)

// ServerID returns Raft's name for a node.
func ServerID(node uint64) raft.ServerID { return raft.ServerID(fmt.Sprintf("%016x", node)) }

// NodeID is the inverse of ServerID. It returns 0 for anything else.
func NodeID(id raft.ServerID) uint64 {
	node, err := strconv.ParseUint(string(id), 16, 64)
	if err != nil {
		return 0
	}
	return node
}
