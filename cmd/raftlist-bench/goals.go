package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

type goalsCommand struct {
	Rows        []string      `default:"push,job,push-50x1,push-1x1,follower,spread,wake,llen,memory,snapshot,idle" help:"Rows to measure."`
	Plot        string        `placeholder:"FILE" help:"Write an SVG bar chart of the ratios."`
	Pace        pace          `embed:"" set:"duration=1s"`
	Elements    int           `default:"5000000" help:"Elements for the memory row."`
	SnapshotMiB int           `name:"snapshot-mib" default:"1024" help:"MiB of elements for the snapshot row."`
	Settle      time.Duration `default:"5s" help:"Quiet time before memory is read; idle CPU is watched for twice as long."`
	Setup       setup         `embed:""`
}

// goal is a row of the table. Its bars are ratios of our figure to the yardstick's.
type goal struct {
	name, work, against string
	format              string // of both figures
	mustReach, aim      float64
	measure             func(context.Context, *servers) (figures, error)
}

type figures struct {
	ours, yardstick float64
	replicated      float64 // Redis with replicas; 0 if not measured
}

type outcome struct {
	goal
	figures
}

func (c *goalsCommand) chosen() ([]goal, error) {
	const rate, millis = "%.0f/s", "%.3f ms"
	load := standardLoad(c.Pace.Duration)
	return choose("--rows", c.Rows, []goal{
		{"push", "push, 50 x 16", "Redis", rate, 0.5, 0.7, c.againstRedis(push(), load)},
		{"job", "whole job, 50 x 16", "Redis", rate, 0.6, 0.85, c.againstRedis(movedJob(), load)},
		{"push-50x1", "push, 50 x 1", "Redis", rate, 0.6, 1.05, c.againstRedis(push(), load.shaped(50, 1))},
		{"push-1x1", "push, 1 x 1", "Redis", rate, 0.55, 0.9, c.againstRedis(push(), load.shaped(1, 1))},
		{"follower", "push through a follower, 50 x 16", "the leader", rate, 0.8, 0.95, c.againstLeader(false)},
		{"spread", "push spread over all nodes, 50 x 16", "the leader", rate, 0.8, 0.95, c.againstLeader(true)},
		{"wake", "wake-up, worst pair of nodes", "a lone push", millis, 3, 2, c.wake},
		{"llen", "LLEN, 50 x 1", "Redis with no disk", rate, 0.4, 0.6, c.reads},
		{"memory", fmt.Sprintf("resident memory, %d elements", c.Elements), "Redis", "%.0f MB", 1.5, 1.15, c.memory},
		{"snapshot", fmt.Sprintf("p99 while snapshotting %d MiB", c.SnapshotMiB), "no snapshot", millis, 3, 1.5, c.snapshot},
		{"idle", "idle CPU, busiest node", "a hundredth of a core", "%.2f%%", 2, 0.5, c.idle},
	}, func(g goal) string { return g.name })
}

func (c *goalsCommand) Validate() error {
	if min(c.Elements, c.SnapshotMiB) < 1 || c.Settle <= 0 {
		return errors.New("--elements, --snapshot-mib and --settle must be positive")
	}
	_, err := c.chosen()
	return errors.Join(err, c.Pace.check())
}

// Run gives each row new servers, so that a row measures the same alone as among the others.
func (c *goalsCommand) Run(ctx context.Context) error {
	chosen, err := c.chosen()
	if err != nil {
		return err
	}
	_, binary, remove, err := c.Setup.prepare(ctx)
	if err != nil {
		return err
	}
	defer remove()
	return c.measureAll(ctx, chosen, setup{Binary: binary, Dir: c.Setup.Dir})
}

func (c *goalsCommand) measureAll(ctx context.Context, chosen []goal, setup setup) error {
	var outcomes []outcome
	var failures error
	for i, goal := range chosen {
		err := withServers(ctx, setup, true, func(s *servers) error {
			if i == 0 {
				fmt.Printf("%s; medians of %d rounds of %v\n\n", s, c.Pace.Rounds, c.Pace.Duration)
				fmt.Println("| work (clients x depth) | raftlist | yardstick | ratio | must reach | goal | reached | Redis, two replicas, WAITAOF |\n|---|---|---|---|---|---|---|---|")
			}
			got, err := goal.measure(ctx, s)
			if err == nil {
				outcomes = append(outcomes, outcome{goal, got})
				fmt.Println(outcome{goal, got})
			}
			return err
		})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", goal.name, err))
		}
	}
	if c.Plot == "" || failures != nil {
		return failures
	}
	return os.WriteFile(c.Plot, []byte(plot(outcomes)), 0o644)
}

func (o outcome) ratio() float64 { return o.ours / o.yardstick }

func (g goal) lowerIsBetter() bool { return g.aim < g.mustReach }

func (o outcome) reaches(bar float64) bool {
	if o.lowerIsBetter() {
		return o.ratio() <= bar
	}
	return o.ratio() >= bar
}

func (o outcome) verdict() string {
	switch {
	case o.reaches(o.aim):
		return "both"
	case o.reaches(o.mustReach):
		return "must"
	default:
		return "neither"
	}
}

func (o outcome) String() string {
	sign, replicated := "≥", ""
	if o.lowerIsBetter() {
		sign = "≤"
	}
	if o.replicated > 0 {
		replicated = fmt.Sprintf(o.format+" (%.2f)", o.replicated, o.replicated/o.yardstick)
	}
	return fmt.Sprintf("| %s | "+o.format+" | "+o.format+" (%s) | %.2f | %s %g | %s %g | %s | %s |",
		o.work, o.ours, o.yardstick, o.against, o.ratio(), sign, o.mustReach, sign, o.aim, o.verdict(), replicated)
}
