package faults

import (
	"errors"

	"raftlist/cmd/internal/localcluster"
)

type diskState int

const (
	diskWorking diskState = iota
	diskFull
	diskHung
)

var errNoDisks = errors.New("the cluster was started without Options.Disks")

// FillDisk fails every write in a node's data directory with "no space left on
// device", as a full copy-on-write file system does, until RepairDisk.
func (c *Cluster) FillDisk(node *localcluster.Node) error { return c.setDisk(node, diskFull) }

// HangDisk makes every write, sync, renaming and deletion in a node's data directory wait until RepairDisk.
func (c *Cluster) HangDisk(node *localcluster.Node) error { return c.setDisk(node, diskHung) }

// RepairDisk ends FillDisk, HangDisk or HoldCleanUp. The node may have exited meanwhile.
func (c *Cluster) RepairDisk(node *localcluster.Node) error { return c.setDisk(node, diskWorking) }

func (c *Cluster) setDisk(node *localcluster.Node, state diskState) error {
	if !c.options.Disks {
		return errNoDisks
	}
	c.disks[node].set(state)
	return nil
}

// CutPower kills the nodes at one instant. It undoes every write that no sync of its file has
// followed, and every change of a name that no sync of its folder or its file has. It returns
// how many changes were lost.
func (c *Cluster) CutPower(nodes ...*localcluster.Node) (lost int, err error) {
	if !c.options.Disks {
		return 0, errNoDisks
	}
	for _, node := range nodes {
		c.disks[node].set(diskHung)
	}
	for _, node := range nodes {
		node.Kill()
	}
	for _, node := range nodes {
		undone, undoErr := c.disks[node].loseUnsynced()
		lost, err = lost+undone, errors.Join(err, undoErr)
		c.disks[node].set(diskWorking)
	}
	return lost, err
}
