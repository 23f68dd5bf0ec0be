// Package commands implements the commands that a node answers by itself.
package commands

import (
	"raftlist/fsm"
	"raftlist/fsm/entry"
)

// Status is what INFO tells of the node.
type Status struct {
	Name    string
	Version string
	// State is "leader", "follower" or "candidate".
	State string
	// Leader is the leader's name, or empty if none is known.
	Leader       string
	Term         uint64
	Voters       int
	AppliedIndex uint64
	Data         fsm.Stats
}

// Versions says how far an upgrade has come.
type Versions struct {
	Cluster entry.Version
	// Outdated names the members that have not shown that they support entry.Newest.
	Outdated []string
}
