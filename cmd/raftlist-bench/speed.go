package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"raftlist/cmd/internal/commandline"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

type benchCommand struct {
	Workloads []string     `default:"push,pop,job,lease-job,stream-job,llen,wake" help:"Workloads to run."`
	Load      traffic.Load `embed:""`
	Rounds    int          `default:"3" help:"Measurements of each row; the table gives their medians."`

	Addr  []commandline.Address `placeholder:"HOST:PORT" help:"Measure these nodes of one running cluster, or one Redis, and start nothing."`
	Redis bool                  `default:"true" negatable:"" help:"Also start redis-server from PATH, with appendfsync always, to compare with."`
	Setup rig.Setup             `embed:""`
}

func (c *benchCommand) Validate() error {
	l := c.Load
	if min(l.Clients, l.Pipeline, l.ListMiB, c.Rounds) < 1 || l.Duration <= 0 || l.Size < 0 {
		return errors.New("--clients, --pipeline, --duration, --list-mib and --rounds must be positive, and --size not negative")
	}
	if l.Clients > l.MaxElements()/l.Pipeline {
		return fmt.Errorf("the elements in flight would not fit in %d MiB; lower --clients, --pipeline or --size, or raise --list-mib", l.ListMiB)
	}
	_, err := traffic.FindWorkloads(c.Workloads)
	return err
}

func (c *benchCommand) Run(ctx context.Context) error {
	chosen, err := traffic.FindWorkloads(c.Workloads)
	if err != nil {
		return err
	}
	servers := &rig.Servers{Given: commandline.Strings(c.Addr)}
	defer servers.Close()
	if len(servers.Given) == 0 {
		if err := servers.Start(ctx, c.Setup, c.Redis); err != nil {
			return err
		}
	}
	fmt.Printf("%s\n%s\n", servers, c.Load.Describe(c.Rounds))
	for _, workload := range chosen {
		results, err := c.measure(ctx, workload, servers)
		if err != nil {
			return errors.Join(err, servers.Deaths())
		}
		fmt.Printf("\n%s: %s\n%s", workload.Name, workload.Summary, results)
	}
	return nil
}

// measure takes the routes in turns, so that a change in the machine's speed affects all alike.
func (c *benchCommand) measure(ctx context.Context, workload traffic.Workload, servers *rig.Servers) (*traffic.Table, error) {
	results := &traffic.Table{}
	for range c.Rounds {
		nodes, err := servers.Nodes(ctx)
		if err != nil {
			return nil, err
		}
		for _, route := range append(servers.Baseline(), workload.Method.Routes(nodes)...) {
			method := workload.Method
			if route.Name == rig.RedisRoute {
				method = workload.OnRedis()
			}
			sample, err := method.Measure(ctx, route, c.Load)
			if err != nil {
				return nil, fmt.Errorf("%s through %s: %w", workload.Name, route.Name, err)
			}
			results.Add(route.Name, sample)
		}
		if after, err := servers.Nodes(ctx); err == nil && after[0] != nodes[0] {
			fmt.Fprintf(os.Stderr, "warning: the leader changed during a round of %s, so its rows mix roles\n", workload.Name)
		}
	}
	return results, nil
}
