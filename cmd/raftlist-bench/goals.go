package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"raftlist/cmd/raftlist-bench/internal/report"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

type goalsCommand struct {
	Rows        []string      `default:"push,job,push-50x1,push-1x1,follower,spread,wake,llen,memory,snapshot,idle" help:"Rows to measure."`
	Plot        string        `placeholder:"FILE" help:"Write an SVG bar chart of the ratios."`
	Pace        traffic.Pace  `embed:"" set:"duration=1s"`
	Elements    int           `default:"5000000" help:"Elements for the memory row."`
	SnapshotMiB int           `name:"snapshot-mib" default:"1024" help:"MiB of elements for the snapshot row."`
	Settle      time.Duration `default:"5s" help:"Quiet time before memory is read; idle CPU is watched for twice as long."`
	Setup       rig.Setup     `embed:""`
}

const higher, lower = "higher", "lower"

// goal is a row of the table: our figure, and its ratio to a baseline.
type goal struct {
	name, work, against string
	format              string // of both figures
	better              string // higher or lower
	measure             func(context.Context, *rig.Servers) (figures, error)
}

type figures struct {
	ours, baseline float64
	replicated     float64 // Redis with replicas; 0 if not measured
}

type outcome struct {
	goal
	figures
}

func (c *goalsCommand) chosen() ([]goal, error) {
	const rate, millis = "%.0f/s", "%.3f ms"
	load := traffic.StandardLoad(c.Pace.Duration)
	return report.Choose("--rows", c.Rows, []goal{
		{"push", "push, 50 x 16", "Redis", rate, higher, c.againstRedis(traffic.Push(), load)},
		{"job", "whole job, 50 x 16", "Redis", rate, higher, c.againstRedis(traffic.MovedJob(), load)},
		{"push-50x1", "push, 50 x 1", "Redis", rate, higher, c.againstRedis(traffic.Push(), load.Shaped(50, 1))},
		{"push-1x1", "push, 1 x 1", "Redis", rate, higher, c.againstRedis(traffic.Push(), load.Shaped(1, 1))},
		{"follower", "push through a follower, 50 x 16", "the leader", rate, higher, c.againstLeader(false)},
		{"spread", "push spread over all nodes, 50 x 16", "the leader", rate, higher, c.againstLeader(true)},
		{"wake", "wake-up, worst pair of nodes", "a lone push", millis, lower, c.wake},
		{"llen", "LLEN, 50 x 1", "Redis with no disk", rate, higher, c.reads},
		{"memory", fmt.Sprintf("resident memory, %d elements in short lists", c.Elements), "Redis", "%.0f MB", lower, c.memory},
		{"snapshot", fmt.Sprintf("p99 while snapshotting %d MiB", c.SnapshotMiB), "no snapshot", millis, lower, c.snapshot},
		{"idle", "idle CPU, busiest node", "a hundredth of a core", "%.2f%%", lower, c.idle},
	}, func(g goal) string { return g.name })
}

func (c *goalsCommand) Validate() error {
	if min(c.Elements, c.SnapshotMiB) < 1 || c.Settle <= 0 {
		return errors.New("--elements, --snapshot-mib and --settle must be positive")
	}
	_, err := c.chosen()
	return errors.Join(err, c.Pace.Check())
}

// Run gives each row new servers, so that a row measures the same alone as among the others.
func (c *goalsCommand) Run(ctx context.Context) error {
	chosen, err := c.chosen()
	if err != nil {
		return err
	}
	var outcomes []outcome
	var heading sync.Once
	err = rig.EachRow(ctx, c.Setup, chosen, func(goal goal, setup rig.Setup) error {
		err := rig.WithServers(ctx, setup, true, func(s *rig.Servers) error {
			heading.Do(func() {
				fmt.Printf("%s; medians of %d rounds of %v\n\n", s, c.Pace.Rounds, c.Pace.Duration)
				fmt.Println("| work (clients x depth) | raftlist | baseline | ratio | Redis, two replicas, WAITAOF |\n|---|---|---|---|---|")
			})
			got, err := goal.measure(ctx, s)
			if err == nil {
				outcomes = append(outcomes, outcome{goal, got})
				fmt.Println(outcome{goal, got})
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", goal.name, err)
		}
		return nil
	})
	if c.Plot == "" || err != nil {
		return err
	}
	return os.WriteFile(c.Plot, []byte(plot(outcomes)), 0o644)
}

func (o outcome) ratio() float64 { return o.ours / o.baseline }

func (o outcome) String() string {
	replicated := ""
	if o.replicated > 0 {
		replicated = fmt.Sprintf(o.format+" (%.2f)", o.replicated, o.replicated/o.baseline)
	}
	return fmt.Sprintf("| %s | "+o.format+" | "+o.format+" (%s) | %.2f | %s |",
		o.work, o.ours, o.baseline, o.against, o.ratio(), replicated)
}
