package targets

import (
	"context"
	"errors"
	"fmt"
	"time"

	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/report"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

// idleCost is what a cluster spends in a second. The CPU and the writes are the busiest node's.
type idleCost struct{ entries, cpuPercent, writtenMB float64 }

func idleWorkers(ctx context.Context, t *trial) error {
	// The kernel counts CPU time in hundredths of a second, so this takes a longer look than other rows.
	watched := 2 * time.Duration(t.Pace.Rounds) * t.Pace.Duration
	var costs []idleCost
	for _, s := range t.clusters {
		cost, err := watchIdleWorkers(ctx, s, watched)
		if err != nil {
			return err
		}
		costs = append(costs, cost)
	}
	row := func(name, format string, bars report.Bars, how string, figure func(idleCost) float64) {
		if len(costs) > 1 {
			how += fmt.Sprintf("; %s "+format, baselineName, figure(costs[1]))
		}
		fmt.Println(report.Row{Name: t.target.work + ": " + name, Value: figure(costs[0]), Format: format, Bars: bars, How: how})
	}
	row("entries", "%.1f/s", t.target.bars, fmt.Sprint("each polls BRPOP with a timeout of 1 s, on all nodes, for ", watched),
		func(c idleCost) float64 { return c.entries })
	row("CPU", "%.1f%%", report.AtMost(3, 1), "of a core, on the busiest node", func(c idleCost) float64 { return c.cpuPercent })
	row("disk writes", "%.2f MB/s", report.Bars{}, "write_bytes of the busiest node", func(c idleCost) float64 { return c.writtenMB })
	return nil
}

func watchIdleWorkers(ctx context.Context, s *rig.Servers, watched time.Duration) (cost idleCost, err error) {
	_, _, spread, err := s.Routes(ctx)
	if err != nil {
		return cost, err
	}
	workers := func(ctx context.Context) error {
		return traffic.KeepAsking(ctx, spread.Addrs, 100, time.Second, []string{"BRPOP", "idle", "1"},
			func(reply respclient.Reply) bool { return reply.Kind == respclient.Null })
	}
	err = rig.Meanwhile(ctx, workers, func(ctx context.Context) error {
		const untilAllPoll = 1200 * time.Millisecond
		leader, err := s.Leader(ctx)
		if err := errors.Join(err, rig.Sleep(ctx, untilAllPoll)); err != nil {
			return err
		}
		before, beforeErr := leader.Status(ctx)
		used, err := rig.MostUsed(s.Processes(), func() error { return rig.Sleep(ctx, watched) })
		after, afterErr := leader.Status(ctx)
		seconds := watched.Seconds()
		cost = idleCost{float64(after.AppliedIndex-before.AppliedIndex) / seconds, 100 * used.CPUSeconds / seconds, used.WrittenBytes / 1e6 / seconds}
		return errors.Join(beforeErr, err, afterErr)
	})
	return cost, err
}
