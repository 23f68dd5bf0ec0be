package faults

import (
	"path/filepath"
	"strings"

	"raftlist/cmd/internal/localcluster"
)

// HoldCleanUp catches a node between a snapshot and the end of its clean-up. Once its next snapshot is
// durable, so many more writes and syncs of its block store pass. The rest wait until RepairDisk or
// CutPower, and the first of them closes the channel.
func (c *Cluster) HoldCleanUp(node *localcluster.Node, passing int) (<-chan struct{}, error) {
	if !c.options.Disks {
		return nil, errNoDisks
	}
	hold := &cleanUpHold{passing: passing, reached: make(chan struct{})}
	c.disks[node].holdCleanUp(hold)
	return hold.reached, nil
}

type cleanUpHold struct {
	afterSnapshot bool
	passing       int
	reached       chan struct{}
}

// holds is asked about each call on a file or folder in the data directory.
func (h *cleanUpHold) holds(dir, path string, isSync bool) bool {
	if isSync && path == filepath.Join(dir, snapshotsFolder) {
		h.afterSnapshot = true
	}
	if !h.afterSnapshot || !within(filepath.Join(dir, blocksFolder), path) {
		return false
	}
	if h.passing--; h.passing == -1 {
		close(h.reached)
	}
	return h.passing < 0
}

func within(folder, path string) bool { return strings.HasPrefix(path+"/", folder+"/") }
