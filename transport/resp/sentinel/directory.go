// Package sentinel tells Sentinel clients which node to use, and recognises them when they connect to it.
package sentinel

import (
	"context"
	"net/netip"
)

// MasterName is what clients call the cluster.
const MasterName = "raftlist"

// Endpoint is where clients reach a node.
type Endpoint struct {
	Node       uint64
	Host, Port string
}

// Directory is what Sentinel clients are told.
type Directory struct {
	// Master is the node that they should use. It is zero while none is known.
	Master Endpoint
	// NotifyMaster calls Expect on the master's Service.
	NotifyMaster func(ctx context.Context, client netip.Addr) error
	// Others are the members other than this node.
	Others []Endpoint
	Quorum int
	// CutOff says that this node has had no way to a majority for longer than an election takes.
	CutOff bool
}

// HasMaster is false for a nil Directory too.
func (d *Directory) HasMaster() bool { return d != nil && d.Master != Endpoint{} }
