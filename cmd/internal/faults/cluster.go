// Package faults injects faults of the network, files, disks and clocks into a
// local cluster. It needs no root and no hook in the server, and touches only
// the cluster's own processes and folders.
package faults

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"raftlist/cmd/internal/localcluster"
)

// ErrUnsupported reports a kind of fault that this system cannot stage.
var ErrUnsupported = errors.New("not supported here")

// Options turns on the faults that change how nodes are started. With any but
// Distance, the program must call RunIfChild first.
type Options struct {
	// Disks allows FillDisk, HangDisk, HoldCleanUp, RepairDisk and CutPower. It slows down writes.
	Disks bool
	// Clocks allows SetClock. Sealing makes the nodes keep even short lists and streams in blocks,
	// each in its own way. With either, the nodes run the server's code as compiled into this
	// program, with default settings, instead of the configured binary.
	Clocks, Sealing bool
	// Distance delays all traffic between nodes, each way.
	Distance time.Duration
	// SlowSync is added to each sync that a node makes. Like Disks, it needs Linux.
	SlowSync time.Duration
}

// Cluster is a local cluster whose peer traffic runs through a Network.
type Cluster struct {
	*localcluster.Cluster
	*Network

	options  Options
	program  string // this one
	disks    map[*localcluster.Node]*disk
	slowSync *SlowSync // nil with Disks, since a process can have only one supervisor
}

// Start starts every node. It does not wait until they are ready. It sets the
// Advertise of config, and adds to its Wrap.
func Start(config localcluster.Config, options Options) (*Cluster, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &Cluster{Network: newNetwork(options.Distance), options: options, program: program, disks: map[*localcluster.Node]*disk{}}
	if options.SlowSync > 0 && !options.Disks {
		if c.slowSync, err = NewSlowSync(options.SlowSync); err != nil {
			return nil, err
		}
	}
	given := config.Wrap
	config.Advertise, config.Wrap = c.prepare, func(node *localcluster.Node, cmd *exec.Cmd) {
		if given != nil {
			given(node, cmd)
		}
		c.wrap(node, cmd)
	}
	if c.Cluster, err = localcluster.Start(config); err != nil {
		c.release()
		return nil, err
	}
	return c, nil
}

// prepare sets up a node's faults and returns the address of its proxy.
func (c *Cluster) prepare(node *localcluster.Node) (string, error) {
	if c.options.Disks {
		disk, err := newDisk(node.DataDir, c.options.SlowSync)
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
	if c.options.Clocks || c.options.Sealing {
		runAsChild(cmd, c.program, embeddedChild, c.options.embeddedArgs(node))
	}
	if c.options.Disks {
		c.disks[node].attach(cmd)
	}
	if c.slowSync != nil {
		c.slowSync.Wrap(cmd)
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
	if c.slowSync != nil {
		c.slowSync.Close()
	}
}
