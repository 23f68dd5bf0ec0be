// Package faults injects faults of the network, files, disks and clocks into a
// local cluster. It needs no root and no hook in the server, and touches only
// the cluster's own processes and folders.
package faults

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"raftlist/cmd/internal/localcluster"
)

// ErrUnsupported reports a kind of fault that this system cannot stage.
var ErrUnsupported = errors.New("not supported here")

// Options turns on the faults that change how nodes are started. With either,
// the program must call RunIfChild first.
type Options struct {
	// Disks allows FillDisk, HangDisk, RepairDisk and CutPower. It slows down writes.
	Disks bool
	// Clocks allows SetClock. The nodes then run the server's code as compiled
	// into this program, with default settings, instead of the configured binary.
	Clocks bool
}

// Cluster is a local cluster whose peer traffic runs through a Network.
type Cluster struct {
	*localcluster.Cluster
	*Network

	options Options
	program string // this one
	disks   map[*localcluster.Node]*disk
}

// Start starts every node. It does not wait until they are ready. It sets the
// Advertise and Wrap of config.
func Start(config localcluster.Config, options Options) (*Cluster, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &Cluster{Network: newNetwork(), options: options, program: program, disks: map[*localcluster.Node]*disk{}}
	config.Advertise, config.Wrap = c.prepare, c.wrap
	if c.Cluster, err = localcluster.Start(config); err != nil {
		c.release()
		return nil, err
	}
	return c, nil
}

// prepare sets up a node's faults and returns the address of its proxy.
func (c *Cluster) prepare(node *localcluster.Node) (string, error) {
	if c.options.Disks {
		disk, err := newDisk(node.DataDir)
		if err != nil {
			return "", fmt.Errorf("disk faults: %w", err)
		}
		c.disks[node] = disk
	}
	if c.options.Clocks {
		if err := c.SetClock(node, 0); err != nil {
			return "", err
		}
	}
	return c.addProxy(node)
}

func (c *Cluster) wrap(node *localcluster.Node, cmd *exec.Cmd) {
	if c.options.Clocks {
		c.runAsChild(cmd, clockChild, clockArgs(node))
	}
	if c.options.Disks {
		c.runAsChild(cmd, diskChild, append([]string{cmd.Path}, cmd.Args[1:]...))
		c.disks[node].attach(cmd)
	}
}

// Close kills every node and ends all faults. The data and logs stay.
func (c *Cluster) Close() {
	c.Cluster.Close()
	c.release()
}

func (c *Cluster) release() {
	c.closeProxies()
	for _, disk := range c.disks {
		disk.close()
	}
}
