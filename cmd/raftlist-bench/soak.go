package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

const (
	largeElementBytes = 16 << 20
	soakReportTime    = 30 * time.Second
)

type soakCommand struct {
	Duration time.Duration `default:"1m" help:"How long to keep the load up."`
	Setup    rig.Setup     `embed:""`
}

func (c *soakCommand) Validate() error {
	if c.Duration <= 0 {
		return errors.New("--duration must be positive")
	}
	return nil
}

func (c *soakCommand) Run(ctx context.Context) error {
	return rig.WithServers(ctx, c.Setup, false, func(s *rig.Servers) error { return c.measure(ctx, s) })
}

func (c *soakCommand) measure(ctx context.Context, servers *rig.Servers) error {
	fmt.Printf("%s\nfull load and 16 MiB elements through every node for %v\n", servers, c.Duration)
	s := &soak{cluster: servers.Cluster, began: time.Now(), duration: c.Duration, snapshots: map[string]bool{}}
	s.firstTerm = rig.NewestTerm(ctx, s.cluster)
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return s.load(running) })
	group.Go(func() error { return s.loadLarge(running) })
	group.Go(func() error { s.watch(running); return nil })
	err := group.Wait()
	elections := s.report(context.WithoutCancel(ctx))
	fmt.Printf("%d elements of 16 MiB were pushed and popped\n", s.largeElements)
	if elections > 0 {
		err = errors.Join(errors.New("a healthy cluster held an election"), err)
	}
	if s.timeouts.Load() > 0 {
		err = errors.Join(err, errors.New("commands were held too long and got UNCERTAIN or CLUSTERDOWN"))
	}
	return err
}

// soak is one run of full load on a cluster that nothing else disturbs.
type soak struct {
	cluster   *localcluster.Cluster
	began     time.Time
	duration  time.Duration
	firstTerm uint64

	snapshots     map[string]bool // by path
	largeElements int
	timeouts      atomic.Int64
}

func (s *soak) goesOn(ctx context.Context) bool {
	return ctx.Err() == nil && time.Since(s.began) < s.duration
}

// load takes the throughput workloads in turns, with clients on all nodes.
func (s *soak) load(ctx context.Context) error {
	var spread rig.Route
	for _, node := range s.cluster.Nodes {
		spread.Addrs = append(spread.Addrs, node.Addr)
	}
	chosen, err := traffic.FindWorkloads([]string{"push", "pop", "job"})
	shape := traffic.StandardLoad(min(2*time.Second, s.duration))
	for i := 0; err == nil && s.goesOn(ctx); i++ {
		_, err = chosen[i%len(chosen)].Method.Measure(ctx, spread, shape)
		err = s.countTimeout(err)
	}
	return err
}

// loadLarge pushes the largest element allowed and pops it, through each node in turn.
func (s *soak) loadLarge(ctx context.Context) (err error) {
	payload := strings.Repeat("x", largeElementBytes)
	for i := 0; err == nil && s.goesOn(ctx); i++ {
		if err = pushAndPop(ctx, s.cluster.Nodes[i%len(s.cluster.Nodes)].Addr, payload); err == nil {
			s.largeElements++
		}
		err = s.countTimeout(err)
	}
	return err
}

func pushAndPop(ctx context.Context, addr, payload string) error {
	const list = "raftlist-bench:large"
	through := traffic.Scratch{Addr: addr}
	if _, err := through.Do(ctx, "RPUSH", list, payload); err != nil {
		return fmt.Errorf("RPUSH of 16 MiB: %w", err)
	}
	reply, err := through.Do(ctx, "LPOP", list)
	if err != nil {
		return fmt.Errorf("LPOP of 16 MiB: %w", err)
	}
	if !traffic.IsElement(&reply, payload) {
		return traffic.WrongReply("LPOP", reply)
	}
	return nil
}

// countTimeout lets the run go on after a command that was held too long, and returns any other error.
func (s *soak) countTimeout(err error) error {
	if code := respclient.ErrorCode(err); code != "UNCERTAIN" && code != "CLUSTERDOWN" {
		return err
	}
	s.timeouts.Add(1)
	return nil
}

// watch notes snapshots as they appear, since a node keeps only its newest.
func (s *soak) watch(ctx context.Context) {
	for reported := s.began; s.goesOn(ctx); time.Sleep(100 * time.Millisecond) {
		for _, node := range s.cluster.Nodes {
			finished, _ := node.Snapshots()
			for _, name := range finished {
				s.snapshots[filepath.Join(node.Name, name)] = true
			}
		}
		if time.Since(reported) >= soakReportTime && s.goesOn(ctx) {
			reported = time.Now()
			s.report(ctx)
		}
	}
}

func (s *soak) report(ctx context.Context) (elections uint64) {
	elections = max(rig.NewestTerm(ctx, s.cluster), s.firstTerm) - s.firstTerm
	fmt.Printf("  %v: %d snapshots, %d elections, %d timeouts\n", time.Since(s.began).Round(time.Second), len(s.snapshots), elections, s.timeouts.Load())
	return elections
}
