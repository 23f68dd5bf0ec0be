package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"raftlist/cmd/internal/localcluster"
)

const (
	maxDevNodes     = 9
	devStartTimeout = time.Minute
)

type devCommand struct {
	Nodes   int    `default:"3" help:"Number of nodes."`
	Port    int    `default:"6379" help:"Client port of the first node; the others follow it. Peer ports are 1000 higher, ports for cluster-mode clients 1500, and consoles 2000."`
	Data    string `placeholder:"DIR" help:"Folder to keep data and logs in (default: a temporary one, removed at exit)."`
	Console string `placeholder:"ACCESS" enum:"full,read-only,no-payloads" default:"full" help:"What the consoles offer: full, read-only or no-payloads (default: ${default})."`
}

func (c *devCommand) Validate() error {
	if c.Nodes < 1 || c.Nodes > maxDevNodes {
		return fmt.Errorf("--nodes must be from 1 to %d", maxDevNodes)
	}
	if highest := 65536 - localcluster.HTTPPortOffset - c.Nodes; c.Port < 1 || c.Port > highest {
		return fmt.Errorf("--port must be from 1 to %d, to leave room for the peer and HTTP ports", highest)
	}
	return nil
}

func (c *devCommand) Run(ctx context.Context) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	dir, release, err := c.claim()
	if err != nil {
		return err
	}
	defer release()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	exits := make(chan localcluster.Exit)
	// Few need the cluster ports, so dev does without them if one is taken.
	noClusterPorts := localcluster.CheckClusterPorts(c.Port, c.Nodes)
	cluster, err := localcluster.Start(localcluster.Config{
		Binary: binary, Dir: dir, Nodes: c.Nodes, Port: c.Port, ClusterPorts: noClusterPorts == nil,
		Env: []string{"RAFTLIST_CONSOLE=" + c.Console},
		OnExit: func(exit localcluster.Exit) {
			select {
			case exits <- exit:
			case <-ctx.Done():
			}
		},
	})
	if err != nil {
		return err
	}
	// Nodes are built to be killed, and terminating them one by one would only hold elections.
	defer cluster.Close()

	starting, started := context.WithTimeout(ctx, devStartTimeout)
	defer started()
	if err := cluster.WaitReady(starting); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	console := &devConsole{cluster: cluster}
	console.greet(ctx, c.Port, dir, c.Data == "", noClusterPorts)
	console.run(ctx, exits, typedLines(os.Stdin))
	return nil
}

// claim makes sure of the folder and the ports before any node starts.
func (c *devCommand) claim() (dir string, release func(), err error) {
	if c.Data == "" {
		if err := c.checkPorts("choose other ports with --port"); err != nil {
			return "", nil, err
		}
		return localcluster.TempDir("", "raftlist-dev-")
	}
	release, err = lockDevData(c.Data)
	if err != nil {
		return "", nil, err
	}
	if err := c.settleLayout(); err != nil {
		release()
		return "", nil, err
	}
	return c.Data, release, nil
}

func (c *devCommand) checkPorts(fix string) error {
	err := localcluster.CheckPorts(c.Port, c.Nodes)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%w; stop the program that has the port, or %s", err, fix)
	}
	if err != nil {
		return fmt.Errorf("%w; %s", err, fix)
	}
	return nil
}
