package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"raftlist/cmd/internal/localcluster"
)

// rates compares the second route with the first. A third is Redis with replicas.
func (c *goalsCommand) rates(ctx context.Context, s *servers, work throughput, load load, routes ...route) (figures, error) {
	got, err := s.inTurns(ctx, c.Pace.Rounds, through(work.measure, load, routes...))
	if err != nil {
		return figures{}, err
	}
	result := figures{baseline: got[0].rate, ours: got[1].rate}
	if len(got) > 2 {
		result.replicated = got[2].rate
	}
	return result, nil
}

func (c *goalsCommand) againstRedis(work throughput, load load) func(context.Context, *servers) (figures, error) {
	return func(ctx context.Context, s *servers) (figures, error) {
		replicated, startErr := s.startReplicatedRedis(ctx)
		leader, _, _, err := s.routes(ctx)
		if err := errors.Join(startErr, err); err != nil {
			return figures{}, err
		}
		return c.rates(ctx, s, work, load, s.redis.route(redisRoute), leader, replicated)
	}
}

func (c *goalsCommand) againstLeader(allNodes bool) func(context.Context, *servers) (figures, error) {
	return func(ctx context.Context, s *servers) (figures, error) {
		leader, other, spread, err := s.routes(ctx)
		if err != nil {
			return figures{}, err
		}
		if allNodes {
			other = spread
		}
		return c.rates(ctx, s, push(), standardLoad(c.Pace.Duration), leader, other)
	}
}

func (c *goalsCommand) reads(ctx context.Context, s *servers) (figures, error) {
	redis, startErr := s.startRedis(ctx, noDisk)
	leader, _, _, err := s.routes(ctx)
	if err := errors.Join(startErr, err); err != nil {
		return figures{}, err
	}
	return c.rates(ctx, s, listLength(), standardLoad(c.Pace.Duration).shaped(50, 1), redis.route(redisRoute), leader)
}

func (c *goalsCommand) wake(ctx context.Context, s *servers) (figures, error) {
	nodes, err := s.nodes(ctx)
	if err != nil {
		return figures{}, err
	}
	// There are nine pairs, so each gets less time.
	load := standardLoad(c.Pace.Duration/3).shaped(1, 1)
	turns := append(through(push().measure, load, push().routes(nodes)[0]), through(wakeUp{}.measure, load, wakeUp{}.routes(nodes)...)...)
	got, err := s.inTurns(ctx, c.Pace.Rounds, turns)
	if err != nil {
		return figures{}, err
	}
	result := figures{baseline: got[0].p50}
	for _, pair := range got[1:] {
		result.ours = max(result.ours, pair.p50)
	}
	return result, nil
}

// newBacklog is a list of 100-byte elements.
func newBacklog(elements int) *dataset {
	return newDataset(backlogs(), elements, strings.Repeat("x", backlogElementBytes))
}

const backlogElementBytes = 100

func (c *goalsCommand) memory(ctx context.Context, s *servers) (figures, error) {
	leader, _, _, err := s.routes(ctx)
	if err != nil {
		return figures{}, err
	}
	if err := errors.Join(newBacklog(c.Elements).create(ctx, s.redis.route(redisRoute), leader), sleep(ctx, c.Settle)); err != nil {
		return figures{}, err
	}
	ours, err := s.worstNode(nodeResidentMB)
	theirs, redisErr := residentMB(s.redis.process)
	return figures{ours: ours, baseline: theirs}, errors.Join(err, redisErr)
}

func (c *goalsCommand) idle(ctx context.Context, s *servers) (figures, error) {
	before := map[*localcluster.Node]float64{}
	percentSince := func(start time.Time) (float64, error) {
		return s.worstNode(func(node *localcluster.Node) (float64, error) {
			stat, err := processStat(node.Process())
			used := stat.CPUTime() - before[node]
			before[node] = stat.CPUTime()
			return 100 * used / time.Since(start).Seconds(), err
		})
	}
	start := time.Now()
	if _, err := percentSince(start); err != nil {
		return figures{}, err
	}
	if err := sleep(ctx, 2*c.Settle); err != nil {
		return figures{}, err
	}
	percent, err := percentSince(start)
	return figures{ours: percent, baseline: 1}, err
}

// snapshotting reports whether any node is writing a snapshot.
func (s *servers) snapshotting() bool {
	for _, node := range s.cluster.Nodes {
		if _, writing := node.Snapshots(); writing {
			return true
		}
	}
	return false
}

func (s *servers) waitSnapshotsDone(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, longStepTimeout)
	defer cancel()
	return poll(ctx, func() bool { return !s.snapshotting() })
}

// provokeSnapshot overwrites one key, which grows the log and not the data, until a snapshot starts.
func (s *servers) provokeSnapshot(ctx context.Context, leader route, mostMiB int) error {
	writer := newScratch(leader, load{Size: 1 << 20})
	for range mostMiB {
		if _, err := writer.do(ctx, "SET", "filler", writer.payload); err != nil || s.snapshotting() {
			return err
		}
	}
	return fmt.Errorf("saw no snapshot while writing %d MiB; if they are too short to see, raise --snapshot-mib", mostMiB)
}

func (c *goalsCommand) snapshot(ctx context.Context, s *servers) (figures, error) {
	leader, _, _, err := s.routes(ctx)
	if err != nil {
		return figures{}, err
	}
	data, load := newBacklog(c.SnapshotMiB<<20/backlogElementBytes), standardLoad(c.Pace.Duration)
	if err := errors.Join(data.create(ctx, leader), s.waitSnapshotsDone(ctx)); err != nil {
		return figures{}, err
	}
	if err := s.provokeSnapshot(ctx, leader, 2*c.SnapshotMiB+256); err != nil {
		return figures{}, err
	}
	during, err := data.measureDuring(ctx, data.probes[0], leader, load, s.waitSnapshotsDone)
	if err != nil {
		return figures{}, err
	}
	// The nodes shorten their logs next, which must not count as normal.
	if err := sleep(ctx, c.Settle); err != nil {
		return figures{}, err
	}
	without, err := data.measureDuring(ctx, data.probes[0], leader, load, func(ctx context.Context) error {
		end, seen := time.Now().Add(time.Duration(c.Pace.Rounds)*load.Duration), false
		err := poll(ctx, func() bool { seen = seen || s.snapshotting(); return seen || time.Now().After(end) })
		if seen {
			return errors.New("a snapshot began in the measurement without one; raise --snapshot-mib or lower --duration")
		}
		return err
	})
	return figures{ours: during.p99, baseline: without.p99}, err
}
