// Package targets measures raftlist as it is used: across a distance, on slow disks, and by idle workers, frameworks and scripts.
package targets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"raftlist/cmd/raftlist-bench/internal/framework"
	"raftlist/cmd/raftlist-bench/internal/report"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

// Command is the targets subcommand.
type Command struct {
	Rows     []string      `placeholder:"NAME" help:"Rows to measure, by name or by the start of one up to a dash, such as distance (default: all)."`
	Pace     traffic.Pace  `embed:"" set:"duration=500ms" set:"rounds=5"` //nolint:staticcheck // kong reads each set.
	Distance time.Duration `default:"2ms" help:"Added between nodes, each way, in the distance rows."`
	SlowSync time.Duration `default:"1ms" help:"Added to each sync in the slow rows."`
	Baseline string        `placeholder:"FILE" help:"Another raftlist binary, to run in turns with this one."`
	NATS     string        `name:"nats" placeholder:"FILE" help:"A nats-server binary, to run JetStream in turns in the push rows."`
	Setup    rig.Setup     `embed:""`
}

// target is a row of the table.
type target struct {
	name, work string
	bars       report.Bars
	conditions rig.Conditions
	measure    func(context.Context, *trial) error
}

func (c *Command) targets() []target {
	var (
		plain, alone  = rig.Conditions{}, rig.Conditions{OneNode: true}
		distant, slow = rig.Conditions{Distance: c.Distance}, rig.Conditions{SlowSync: c.SlowSync}
		both          = rig.Conditions{Distance: c.Distance, SlowSync: c.SlowSync}

		atLeast, atMost, none = report.AtLeast, report.AtMost, report.Bars{}
	)
	return []target{
		{"distance-leader", "push through the leader", atMost(1.3, 1.1), distant, distantPush(leader)},
		{"distance-follower", "push through a follower", atMost(2.3, 1.2), distant, distantPush(follower)},
		{"distance-wake", "push to a blocked consumer's reply, between followers", atMost(3.3, 2), distant, distantWakeUp},
		{"idle", "100 idle workers", atMost(5, 0), plain, idleWorkers},
		{"push-50x1", "push, 50 x 1", atLeast(0.85, 1.05), plain, pushes(50, 1)},
		{"push-1x1", "push, 1 x 1", atLeast(0.65, 0.9), plain, pushes(1, 1)},
		{"push-50x16", "push, 50 x 16", atLeast(0.75, 1), plain, pushes(50, 16)},
		{"job-50x16", "whole job, 50 x 16", atLeast(0.75, 1), plain, jobs(100)},
		{"job-16k", "whole job of 16 KiB, 50 x 16", atLeast(0.6, 0.8), plain, jobs(16 << 10)},
		{"job-lists", "whole job over 100,000 lists, 50 x 16", atLeast(0.6, 0.8), plain, jobsOverManyLists},
		{"framework-bullmq", "BullMQ, empty jobs", atLeast(0.7, 1), plain, endToEnd(framework.BullMQ)},
		{"framework-sidekiq", "Sidekiq, empty jobs", atLeast(0.7, 1), plain, endToEnd(framework.Sidekiq)},
		{"framework-asynq", "asynq, empty jobs", atLeast(0.7, 1), plain, endToEnd(framework.Asynq)},
		{"script-commands", "time of a script: commands", atMost(2, 1), alone, scriptTime(commandsScript)},
		{"script-strings", "time of a script: strings", atMost(2, 1), alone, scriptTime(stringsScript)},
		{"script-json", "time of a script: JSON", atMost(2, 1), alone, scriptTime(jsonScript)},
		{"script-arithmetic", "time of a script: arithmetic", atMost(4, 2), alone, scriptTime(arithmeticScript)},
		{"slow-50x1", "push with slow syncs, 50 x 1", none, slow, pushes(50, 1)},
		{"slow-1x1", "push with slow syncs, 1 x 1", none, slow, pushes(1, 1)},
		{"slow-leader", "push through the leader, with distance and slow syncs", none, both, distantPush(leader)},
		{"slow-follower", "push through a follower, with distance and slow syncs", none, both, distantPush(follower)},
	}
}

func (c *Command) chosen() ([]target, error) {
	all := c.targets()
	if len(c.Rows) == 0 {
		return all, nil
	}
	var names []string
	for _, given := range c.Rows {
		before := len(names)
		for _, t := range all {
			if strings.HasPrefix(t.name, given+"-") {
				names = append(names, t.name)
			}
		}
		if len(names) == before {
			names = append(names, given)
		}
	}
	return report.Choose("--rows", names, all, func(t target) string { return t.name })
}

// Validate checks the flags.
func (c *Command) Validate() error {
	if c.Distance <= 0 || c.SlowSync <= 0 {
		return errors.New("--distance and --slow-sync must be positive")
	}
	_, err := c.chosen()
	return errors.Join(err, c.Pace.Check())
}

// Run gives each row new servers, so that a row measures the same alone as among the others.
func (c *Command) Run(ctx context.Context) error {
	chosen, err := c.chosen()
	if err != nil {
		return err
	}
	fmt.Printf("All servers are in %s and share %d cores with this tool; medians of %d rounds of %v, in turns.\n"+
		"Y is one Redis with appendfsync always. RTT is the round trip through a relay like those between the nodes.\n\n%s\n",
		cmp.Or(c.Setup.Dir, os.TempDir()), runtime.NumCPU(), c.Pace.Rounds, c.Pace.Duration, report.Heading)
	return rig.EachRow(ctx, c.Setup, chosen, func(target target, setup rig.Setup) error {
		err := c.measure(ctx, target, setup)
		if err == nil || ctx.Err() != nil {
			return nil
		}
		fmt.Printf("| %s | failed | | | | see the end |\n", target.work)
		return fmt.Errorf("%s: %w", target.name, err)
	})
}

func (c *Command) measure(ctx context.Context, target target, setup rig.Setup) error {
	setup.Conditions = target.conditions
	return rig.WithServers(ctx, setup, false, func(ours *rig.Servers) error {
		t := &trial{Command: c, target: target, ours: ours, clusters: []*rig.Servers{ours}}
		if c.Baseline == "" {
			return target.measure(ctx, t)
		}
		setup.Binary = c.Baseline
		return rig.WithServers(ctx, setup, false, func(baseline *rig.Servers) error {
			t.clusters = append(t.clusters, baseline)
			return target.measure(ctx, t)
		})
	})
}
