package targets

import (
	"context"
	"fmt"
	"strings"

	"raftlist/cmd/raftlist-bench/internal/framework"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

// compareRates prints our rate against Redis's. The turns are those of leadersAndRedis, and then any others.
func (t *trial) compareRates(ctx context.Context, turns []traffic.Turn) error {
	got, err := t.rounds(ctx, turns)
	if err != nil {
		return err
	}
	var details []string
	redis := len(t.clusters)
	for i, turn := range turns {
		detail := fmt.Sprintf("%s %.0f/s", turn.Route.Name, got[i].Median().Rate)
		if i > 0 && i != redis {
			detail += fmt.Sprintf(" (%.2f Y, and raftlist is %.2f of it)", got[i].RateOver(got[redis]), got[0].RateOver(got[i]))
		}
		details = append(details, detail)
	}
	t.print(got[0].RateOver(got[redis]), "%.2f Y", details)
	return nil
}

func pushes(clients, depth int) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		load := t.load().Shaped(clients, depth)
		routes, err := t.leadersAndRedis(ctx, rig.SyncAlways)
		if err != nil {
			return err
		}
		nats, err := t.natsTurn(ctx, traffic.FlatOut, leader, load)
		if err != nil {
			return err
		}
		return t.compareRates(ctx, append(traffic.Through(traffic.Push().Measure, load, routes...), nats...))
	}
}

func jobs(size int) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		load := t.load()
		load.Size = size
		routes, err := t.leadersAndRedis(ctx, rig.SyncAlways)
		if err != nil {
			return err
		}
		return t.compareRates(ctx, traffic.Through(traffic.MovedJob().Measure, load, routes...))
	}
}

func jobsOverManyLists(ctx context.Context, t *trial) error {
	routes, err := t.leadersAndRedis(ctx, rig.SyncAlways)
	if err != nil {
		return err
	}
	lists := traffic.NewDataset(traffic.ManyLists(), 100_000, strings.Repeat("x", t.load().Size))
	if err := lists.Create(ctx, routes...); err != nil {
		return err
	}
	return t.compareRates(ctx, traffic.Through(lists.MeasureJobs, t.load(), routes...))
}

func endToEnd(f framework.Framework) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		if err := f.Install(ctx, t.ours.Dir); err != nil {
			return err
		}
		routes, err := t.leadersAndRedis(ctx, rig.SyncAlways)
		if err != nil {
			return err
		}
		var turns []traffic.Turn
		for _, route := range routes {
			app, err := f.Start(ctx, t.ours, route.Addrs[0])
			if err != nil {
				return fmt.Errorf("on %s: %w", route.Name, err)
			}
			defer app.Close()
			turns = append(turns, traffic.Through(app.Measure, t.load(), route)...)
		}
		return t.compareRates(ctx, turns)
	}
}
