package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

// warmUp is the least time that clients run before a fault. As much again is
// added at random, so that faults fall anywhere between the nodes' timers.
const warmUp = 100 * time.Millisecond

type failoverCommand struct {
	Faults []string  `default:"kill,freeze,cut,term" enum:"kill,freeze,cut,term" help:"What to do to the leader."`
	Runs   int       `default:"10" help:"Times to do each."`
	Nodes  int       `default:"3" help:"Nodes in the cluster."`
	Setup  rig.Setup `embed:""`
}

func (c *failoverCommand) Validate() error {
	if c.Runs < 1 || c.Nodes < 3 || c.Nodes > 9 {
		return errors.New("--runs must be positive, and --nodes from 3 to 9")
	}
	return nil
}

func (c *failoverCommand) Run(ctx context.Context) error {
	fmt.Printf("%d raftlist nodes, sharing %d cores with this tool; %d runs of each fault\n\n", c.Nodes, runtime.NumCPU(), c.Runs)
	fmt.Printf("longest pause for a client of a surviving node\n  %-8s%14s%14s\n", "fault", "median ms", "worst ms")
	for _, name := range c.Faults {
		pauses, err := c.measure(ctx, name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Printf("  %-8s%14.1f%14.1f\n", name, traffic.Median(pauses), slices.Max(pauses))
	}
	return nil
}

// measure returns each run's longest pause in milliseconds.
func (c *failoverCommand) measure(ctx context.Context, name string) (pauses []float64, err error) {
	dir, binary, remove, err := c.Setup.Prepare(ctx)
	if err != nil {
		return nil, err
	}
	defer remove()
	cluster, err := startFaulty(name, localcluster.Config{Binary: binary, Dir: dir, Nodes: c.Nodes})
	if err != nil {
		return nil, err
	}
	defer cluster.close()
	for range c.Runs {
		pause, err := cluster.run(ctx)
		if err != nil {
			return nil, err
		}
		pauses = append(pauses, float64(pause)/float64(time.Millisecond))
	}
	return pauses, nil
}

// faultyCluster is a cluster with a way to lose its leader and to get that node back.
type faultyCluster struct {
	cluster        *localcluster.Cluster
	inject, repair func(*localcluster.Node) error
	close          func()
}

// startFaulty puts proxies between the nodes only for the fault that needs them.
func startFaulty(name string, config localcluster.Config) (*faultyCluster, error) {
	if name == "cut" {
		proxied, err := faults.Start(config, faults.Options{})
		if err != nil {
			return nil, err
		}
		return &faultyCluster{cluster: proxied.Cluster, close: proxied.Close,
			inject: func(node *localcluster.Node) error { proxied.Isolate(node); return nil },
			repair: func(*localcluster.Node) error { proxied.HealNetwork(); return nil },
		}, nil
	}
	cluster, err := localcluster.Start(config)
	if err != nil {
		return nil, err
	}
	s := &faultyCluster{cluster: cluster, close: cluster.Close, repair: (*localcluster.Node).Start}
	switch name {
	case "kill":
		s.inject = func(node *localcluster.Node) error { node.Kill(); return nil }
	case "freeze":
		s.inject, s.repair = (*localcluster.Node).Freeze, (*localcluster.Node).Thaw
	case "term":
		s.inject = (*localcluster.Node).Terminate
	}
	return s, nil
}

func (s *faultyCluster) run(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, rig.ReplyTimeout)
	defer cancel()
	if err := s.cluster.WaitReady(ctx); err != nil {
		return 0, err
	}
	leader, err := s.cluster.WaitLeader(ctx)
	if err != nil {
		return 0, err
	}
	survivors := s.cluster.Except(leader)
	pause, err := longestPause(ctx, leader, survivors, func(ctx context.Context) error {
		time.Sleep(warmUp + rand.N(warmUp))
		before, err := leader.Status(ctx)
		if err != nil {
			return err
		}
		if before.State != "leader" {
			return errors.New("the leader changed before the fault")
		}
		if err := s.inject(leader); err != nil {
			return err
		}
		return rig.Poll(ctx, func() bool {
			after, err := survivors[0].Status(ctx)
			return err == nil && after.Term > before.Term
		})
	})
	if err != nil {
		return 0, err
	}
	return pause, s.repair(leader)
}
