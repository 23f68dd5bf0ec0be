package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

// rates compares the second route with the first. A third is Redis with replicas.
func (c *goalsCommand) rates(ctx context.Context, s *rig.Servers, work traffic.Throughput, load traffic.Load, routes ...rig.Route) (figures, error) {
	got, err := traffic.InTurns(ctx, s, c.Pace.Rounds, traffic.Through(work.Measure, load, routes...))
	if err != nil {
		return figures{}, err
	}
	result := figures{baseline: got[0].Rate, ours: got[1].Rate}
	if len(got) > 2 {
		result.replicated = got[2].Rate
	}
	return result, nil
}

func (c *goalsCommand) againstRedis(work traffic.Throughput, load traffic.Load) func(context.Context, *rig.Servers) (figures, error) {
	return func(ctx context.Context, s *rig.Servers) (figures, error) {
		replicated, startErr := s.StartReplicatedRedis(ctx)
		leader, _, _, err := s.Routes(ctx)
		if err := errors.Join(startErr, err); err != nil {
			return figures{}, err
		}
		return c.rates(ctx, s, work, load, s.Redis.Route(rig.RedisRoute), leader, replicated)
	}
}

func (c *goalsCommand) againstLeader(allNodes bool) func(context.Context, *rig.Servers) (figures, error) {
	return func(ctx context.Context, s *rig.Servers) (figures, error) {
		leader, other, spread, err := s.Routes(ctx)
		if err != nil {
			return figures{}, err
		}
		if allNodes {
			other = spread
		}
		return c.rates(ctx, s, traffic.Push(), traffic.StandardLoad(c.Pace.Duration), leader, other)
	}
}

func (c *goalsCommand) reads(ctx context.Context, s *rig.Servers) (figures, error) {
	redis, startErr := s.StartRedis(ctx, rig.NoDisk)
	leader, _, _, err := s.Routes(ctx)
	if err := errors.Join(startErr, err); err != nil {
		return figures{}, err
	}
	return c.rates(ctx, s, traffic.ListLength(), traffic.StandardLoad(c.Pace.Duration).Shaped(50, 1), redis.Route(rig.RedisRoute), leader)
}

func (c *goalsCommand) wake(ctx context.Context, s *rig.Servers) (figures, error) {
	nodes, err := s.Nodes(ctx)
	if err != nil {
		return figures{}, err
	}
	// There are nine pairs, so each gets less time.
	load := traffic.StandardLoad(c.Pace.Duration/3).Shaped(1, 1)
	turns := append(traffic.Through(traffic.Push().Measure, load, traffic.Push().Routes(nodes)[0]), traffic.Through(traffic.WakeUp{}.Measure, load, traffic.WakeUp{}.Routes(nodes)...)...)
	got, err := traffic.InTurns(ctx, s, c.Pace.Rounds, turns)
	if err != nil {
		return figures{}, err
	}
	result := figures{baseline: got[0].P50}
	for _, pair := range got[1:] {
		result.ours = max(result.ours, pair.P50)
	}
	return result, nil
}

// residentData is 100-byte elements that stay in memory.
func residentData(elements int) *traffic.Dataset {
	return traffic.NewDataset(traffic.ShortLists(), elements, strings.Repeat("x", residentElementBytes))
}

const residentElementBytes = 100

func (c *goalsCommand) memory(ctx context.Context, s *rig.Servers) (figures, error) {
	leader, _, _, err := s.Routes(ctx)
	if err != nil {
		return figures{}, err
	}
	if err := errors.Join(residentData(c.Elements).Create(ctx, s.Redis.Route(rig.RedisRoute), leader), rig.Sleep(ctx, c.Settle)); err != nil {
		return figures{}, err
	}
	ours, err := s.WorstNode(rig.NodeResidentMB)
	theirs, redisErr := rig.ResidentMB(s.Redis.Process)
	return figures{ours: ours, baseline: theirs}, errors.Join(err, redisErr)
}

func (c *goalsCommand) idle(ctx context.Context, s *rig.Servers) (figures, error) {
	watched := 2 * c.Settle
	used, err := rig.MostUsed(s.Processes(), func() error { return rig.Sleep(ctx, watched) })
	return figures{ours: 100 * used.CPUSeconds / watched.Seconds(), baseline: 1}, err
}

// snapshotting reports whether any node is writing a snapshot.
func snapshotting(s *rig.Servers) bool {
	for _, node := range s.Cluster.Nodes {
		if _, writing := node.Snapshots(); writing {
			return true
		}
	}
	return false
}

func waitSnapshotsDone(ctx context.Context, s *rig.Servers) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	return rig.Poll(ctx, func() bool { return !snapshotting(s) })
}

// provokeSnapshot overwrites one key, which grows the log and not the data, until a snapshot starts.
func provokeSnapshot(ctx context.Context, s *rig.Servers, leader rig.Route, mostMiB int) error {
	writer := traffic.NewScratch(leader, traffic.Load{Size: 1 << 20})
	for range mostMiB {
		if _, err := writer.Do(ctx, "SET", "filler", writer.Payload); err != nil || snapshotting(s) {
			return err
		}
	}
	return fmt.Errorf("saw no snapshot while writing %d MiB; if they are too short to see, raise --snapshot-mib", mostMiB)
}

func (c *goalsCommand) snapshot(ctx context.Context, s *rig.Servers) (figures, error) {
	leader, _, _, err := s.Routes(ctx)
	if err != nil {
		return figures{}, err
	}
	data, load := residentData(c.SnapshotMiB<<20/residentElementBytes), traffic.StandardLoad(c.Pace.Duration)
	if err := errors.Join(data.Create(ctx, leader), waitSnapshotsDone(ctx, s)); err != nil {
		return figures{}, err
	}
	if err := provokeSnapshot(ctx, s, leader, 2*c.SnapshotMiB+256); err != nil {
		return figures{}, err
	}
	during, err := data.MeasureDuring(ctx, data.Probes[0], leader, load, func(ctx context.Context) error { return waitSnapshotsDone(ctx, s) })
	if err != nil {
		return figures{}, err
	}
	// The nodes shorten their logs next, which must not count as normal.
	if err := rig.Sleep(ctx, c.Settle); err != nil {
		return figures{}, err
	}
	without, err := data.MeasureDuring(ctx, data.Probes[0], leader, load, func(ctx context.Context) error {
		end, seen := time.Now().Add(time.Duration(c.Pace.Rounds)*load.Duration), false
		err := rig.Poll(ctx, func() bool { seen = seen || snapshotting(s); return seen || time.Now().After(end) })
		if seen {
			return errors.New("a snapshot began in the measurement without one; raise --snapshot-mib or lower --duration")
		}
		return err
	})
	return figures{ours: during.P99, baseline: without.P99}, err
}
