package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

type sweepCommand struct {
	Only  []string `default:"commands,nodes,protocol,tls,elements,lists,keys,connections" help:"Parts to measure."`
	Most  int      `default:"10000000" help:"Leave out rows with more elements, bytes in an element, keys or connections than this."`
	Pace  pace     `embed:"" set:"rounds=1"`
	Setup setup    `embed:""`
}

type sweepPart struct {
	name, summary string
	run           func(*sweep, context.Context) error
}

func (c *sweepCommand) chosen() ([]sweepPart, error) {
	return choose("--only", c.Only, []sweepPart{
		{"commands", "each family, with 1,000 members or keys", (*sweep).commands},
		{"nodes", "the node that clients use", (*sweep).nodes},
		{"protocol", "RESP2 and RESP3", (*sweep).protocols},
		{"tls", "between clients and servers", (*sweep).encryption},
		{"elements", "bytes in an element, 16 clients at depth 2", (*sweep).elements},
		{"lists", "10-byte elements in a list", func(s *sweep, ctx context.Context) error {
			return s.sizes(ctx, indexedLists(), 10, 10_000, 10_000_000)
		}},
		{"keys", "lists in use", func(s *sweep, ctx context.Context) error { return s.sizes(ctx, manyLists(), 1, 1000, 100_000) }},
		{"connections", "all pushing, at depth 1", (*sweep).connections},
	}, func(p sweepPart) string { return p.name })
}

func (c *sweepCommand) Validate() error {
	_, err := c.chosen()
	return errors.Join(err, c.Pace.check())
}

func (c *sweepCommand) Run(ctx context.Context) error {
	chosen, err := c.chosen()
	if err != nil {
		return err
	}
	return withServers(ctx, c.Setup, true, func(servers *servers) (err error) {
		s := &sweep{sweepCommand: c, servers: servers, redis: servers.redis.route(redisRoute), load: standardLoad(c.Pace.Duration)}
		fmt.Printf("%s\n%s\n", servers, s.load.describe(c.Pace.Rounds))
		for _, part := range chosen {
			if s.leader, s.follower, s.spread, err = servers.routes(ctx); err != nil {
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
	servers                         *servers
	redis, leader, follower, spread route
	load                            load
}

// row measures ours in turns with Redis's, if there is one.
func (s *sweep) row(ctx context.Context, name string, turns []turn) error {
	got, err := s.servers.inTurns(ctx, s.Pace.Rounds, turns)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	fmt.Printf("  %-32s%12.0f%10.2f", name, got[0].rate, got[0].p99)
	if len(got) > 1 {
		fmt.Printf("%12.0f%10.2f%8.2f", got[1].rate, got[1].p99, got[0].rate/got[1].rate)
	}
	fmt.Println()
	return nil
}

// listRows measures the everyday list workloads under one condition.
func (s *sweep) listRows(ctx context.Context, condition string, load load, ours, redis route) error {
	chosen, err := findWorkloads([]string{"push", "job", "llen"})
	for i := 0; err == nil && i < len(chosen); i++ {
		err = s.row(ctx, chosen[i].name+", "+condition, through(chosen[i].method.measure, load, ours, redis))
	}
	return err
}

func (s *sweep) sizes(ctx context.Context, f family, sizes ...int) error {
	for _, size := range sizes {
		if size > s.Most {
			break
		}
		data := newDataset(f, size, strings.Repeat("x", s.load.Size))
		if err := data.create(ctx, s.leader, s.redis); err != nil {
			return err
		}
		for _, probe := range f.probes {
			if err := s.row(ctx, fmt.Sprint(probe.name, ", ", size), through(data.measure(probe), s.load, s.leader, s.redis)); err != nil {
				return err
			}
		}
		if err := flush(ctx, s.leader, s.redis); err != nil {
			return err
		}
	}
	return nil
}

func (s *sweep) commands(ctx context.Context) error {
	if err := s.row(ctx, "RPUSH + Q.TAKE + Q.ACK", through(leasedJob().measure, s.load, s.leader)); err != nil {
		return err
	}
	for _, family := range append([]family{indexedLists(), plainKeys()}, typeFamilies()...) {
		if err := s.sizes(ctx, family, 1000); err != nil {
			return err
		}
	}
	return nil
}

func (s *sweep) nodes(ctx context.Context) error {
	for _, route := range []route{s.leader, s.follower, s.spread} {
		if err := s.listRows(ctx, route.name, s.load, route, s.redis); err != nil {
			return err
		}
		if err := s.row(ctx, "lease-job, "+route.name, through(leasedJob().measure, s.load, route)); err != nil {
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
	ours.resp3, redis.resp3 = true, true
	return s.listRows(ctx, "RESP3", s.load, ours, redis)
}

func (s *sweep) encryption(ctx context.Context) error {
	if err := s.listRows(ctx, "plain", s.load, s.leader, s.redis); err != nil {
		return err
	}
	secure := &servers{dir: s.servers.dir, binary: s.servers.binary}
	defer secure.close()
	ours, redis, err := secure.startWithTLS(ctx)
	if err != nil {
		return err
	}
	return s.listRows(ctx, "TLS", s.load, ours, redis)
}

func (s *sweep) elements(ctx context.Context) error {
	load := s.load.shaped(16, 2)
	for _, load.Size = range []int{10, 100, 1 << 10, 16 << 10, 1 << 20} {
		if load.Size > s.Most {
			break
		}
		for _, w := range []workload{{name: "push", method: push()}, {name: "job", method: movedJob()}} {
			if err := s.row(ctx, fmt.Sprint(w.name, ", ", load.Size), through(w.method.measure, load, s.leader, s.redis)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sweep) connections(ctx context.Context) error {
	for clients := 1; clients <= min(10_000, s.Most); clients *= 10 {
		if err := s.row(ctx, fmt.Sprint("push, ", clients), through(push().measure, s.load.shaped(clients, 1), s.leader, s.redis)); err != nil {
			return err
		}
	}
	return nil
}
