package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"raftlist/cmd/raftlist-bench/internal/report"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

type sweepCommand struct {
	Only  []string     `default:"commands,nodes,protocol,tls,elements,lists,keys,connections" help:"Parts to measure."`
	Most  int          `default:"10000000" help:"Leave out rows with more elements, bytes in an element, keys or connections than this."`
	Pace  traffic.Pace `embed:"" set:"rounds=1"`
	Setup rig.Setup    `embed:""`
}

type sweepPart struct {
	name, summary string
	run           func(*sweep, context.Context) error
}

func (c *sweepCommand) chosen() ([]sweepPart, error) {
	return report.Choose("--only", c.Only, []sweepPart{
		{"commands", "each family, with 1,000 members or keys", (*sweep).commands},
		{"nodes", "the node that clients use", (*sweep).nodes},
		{"protocol", "RESP2 and RESP3", (*sweep).protocols},
		{"tls", "between clients and servers", (*sweep).encryption},
		{"elements", "bytes in an element, 16 clients at depth 2", (*sweep).elements},
		{"lists", "10-byte elements in a list", func(s *sweep, ctx context.Context) error {
			return s.sizes(ctx, traffic.IndexedLists(), 10, 10_000, 10_000_000)
		}},
		{"keys", "lists in use", func(s *sweep, ctx context.Context) error { return s.sizes(ctx, traffic.ManyLists(), 1, 1000, 100_000) }},
		{"connections", "all pushing, at depth 1", (*sweep).connections},
	}, func(p sweepPart) string { return p.name })
}

func (c *sweepCommand) Validate() error {
	_, err := c.chosen()
	return errors.Join(err, c.Pace.Check())
}

func (c *sweepCommand) Run(ctx context.Context) error {
	chosen, err := c.chosen()
	if err != nil {
		return err
	}
	return rig.WithServers(ctx, c.Setup, true, func(servers *rig.Servers) (err error) {
		s := &sweep{sweepCommand: c, servers: servers, redis: servers.Redis.Route(rig.RedisRoute), load: traffic.StandardLoad(c.Pace.Duration)}
		fmt.Printf("%s\n%s\n", servers, s.load.Describe(c.Pace.Rounds))
		for _, part := range chosen {
			if s.leader, s.follower, s.spread, err = servers.Routes(ctx); err != nil {
				return err
			}
			fmt.Printf("\n%s: %s\n  %-32s%12s%10s%12s%10s%8s\n", part.name, part.summary, "", "raftlist/s", "p99 ms", "Redis/s", "p99 ms", "ratio")
			if err := part.run(s, ctx); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
		return nil
	})
}

type sweep struct {
	*sweepCommand
	servers                         *rig.Servers
	redis, leader, follower, spread rig.Route
	load                            traffic.Load
}

// row measures ours in turns with Redis's, if there is one.
func (s *sweep) row(ctx context.Context, name string, turns []traffic.Turn) error {
	got, err := traffic.InTurns(ctx, s.servers, s.Pace.Rounds, turns)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	fmt.Printf("  %-32s%12.0f%10.2f", name, got[0].Rate, got[0].P99)
	if len(got) > 1 {
		fmt.Printf("%12.0f%10.2f%8.2f", got[1].Rate, got[1].P99, got[0].Rate/got[1].Rate)
	}
	fmt.Println()
	return nil
}

// listRows measures the everyday list workloads under one condition.
func (s *sweep) listRows(ctx context.Context, condition string, load traffic.Load, ours, redis rig.Route) error {
	chosen, err := traffic.FindWorkloads([]string{"push", "job", "llen"})
	for i := 0; err == nil && i < len(chosen); i++ {
		err = s.row(ctx, chosen[i].Name+", "+condition, traffic.Through(chosen[i].Method.Measure, load, ours, redis))
	}
	return err
}

func (s *sweep) sizes(ctx context.Context, f traffic.Family, sizes ...int) error {
	for _, size := range sizes {
		if size > s.Most {
			break
		}
		data := traffic.NewDataset(f, size, strings.Repeat("x", s.load.Size))
		if err := data.Create(ctx, s.leader, s.redis); err != nil {
			return err
		}
		for _, probe := range f.Probes {
			if err := s.row(ctx, fmt.Sprint(probe.Name, ", ", size), traffic.Through(data.Measure(probe), s.load, s.leader, s.redis)); err != nil {
				return err
			}
		}
		if err := traffic.Flush(ctx, s.leader, s.redis); err != nil {
			return err
		}
	}
	return nil
}

func (s *sweep) commands(ctx context.Context) error {
	if err := s.row(ctx, "RPUSH + Q.TAKE + Q.ACK", traffic.Through(traffic.LeasedJob().Measure, s.load, s.leader)); err != nil {
		return err
	}
	for _, family := range append([]traffic.Family{traffic.IndexedLists(), traffic.PlainKeys()}, traffic.TypeFamilies()...) {
		if err := s.sizes(ctx, family, 1000); err != nil {
			return err
		}
	}
	return nil
}

func (s *sweep) nodes(ctx context.Context) error {
	for _, route := range []rig.Route{s.leader, s.follower, s.spread} {
		if err := s.listRows(ctx, route.Name, s.load, route, s.redis); err != nil {
			return err
		}
		if err := s.row(ctx, "lease-job, "+route.Name, traffic.Through(traffic.LeasedJob().Measure, s.load, route)); err != nil {
			return err
		}
	}
	return nil
}

func (s *sweep) protocols(ctx context.Context) error {
	ours, redis := s.leader, s.redis
	if err := s.listRows(ctx, "RESP2", s.load, ours, redis); err != nil {
		return err
	}
	ours.RESP3, redis.RESP3 = true, true
	return s.listRows(ctx, "RESP3", s.load, ours, redis)
}

func (s *sweep) encryption(ctx context.Context) error {
	if err := s.listRows(ctx, "plain", s.load, s.leader, s.redis); err != nil {
		return err
	}
	secure := &rig.Servers{Dir: s.servers.Dir, Binary: s.servers.Binary}
	defer secure.Close()
	ours, redis, err := secure.StartWithTLS(ctx)
	if err != nil {
		return err
	}
	return s.listRows(ctx, "TLS", s.load, ours, redis)
}

func (s *sweep) elements(ctx context.Context) error {
	load := s.load.Shaped(16, 2)
	for _, load.Size = range []int{10, 100, 1 << 10, 16 << 10, 1 << 20} {
		if load.Size > s.Most {
			break
		}
		for _, w := range []traffic.Workload{{Name: "push", Method: traffic.Push()}, {Name: "job", Method: traffic.MovedJob()}} {
			if err := s.row(ctx, fmt.Sprint(w.Name, ", ", load.Size), traffic.Through(w.Method.Measure, load, s.leader, s.redis)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sweep) connections(ctx context.Context) error {
	for clients := 1; clients <= min(10_000, s.Most); clients *= 10 {
		if err := s.row(ctx, fmt.Sprint("push, ", clients), traffic.Through(traffic.Push().Measure, s.load.Shaped(clients, 1), s.leader, s.redis)); err != nil {
			return err
		}
	}
	return nil
}
