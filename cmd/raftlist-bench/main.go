// Raftlist-bench puts load on servers that speak Redis's protocol, and compares
// a raftlist cluster with an equally durable Redis.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"raftlist/cmd/internal/commandline"
	"raftlist/cmd/internal/localcluster"
)

type commands struct {
	Speed     benchCommand     `cmd:"" default:"withargs" help:"Measure a raftlist cluster and a Redis in turns, or the servers at --addr (the default)."`
	Failover  failoverCommand  `cmd:"" help:"Measure how long clients pause when the leader is lost."`
	Soak      soakCommand      `cmd:"" help:"Count elections under full load with snapshots and 16 MiB elements."`
	Leases    leasesCommand    `cmd:"" help:"Measure what many leases cost: to take, when they end at once, and to plain lists."`
	Types     typesCommand     `cmd:"" help:"Measure how the cost of hashes, sets, sorted sets, streams, databases, BITFIELD and EVALSHA grows with their size."`
	Goals     goalsCommand     `cmd:"" help:"Measure the main speed and memory figures, each against a baseline."`
	Sweep     sweepCommand     `cmd:"" help:"Vary one thing at a time in short measurements beside Redis."`
	Lifecycle lifecycleCommand `cmd:"" help:"Time restart, catch-up, backup, restore and import; watch disk and memory."`
}

type benchCommand struct {
	Workloads []string `default:"push,pop,job,lease-job,stream-job,llen,wake" help:"Workloads to run."`
	Load      load     `embed:""`
	Rounds    int      `default:"3" help:"Measurements of each row; the table gives their medians."`

	Addr  []commandline.Address `placeholder:"HOST:PORT" help:"Measure these nodes of one running cluster, or one Redis, and start nothing."`
	Redis bool                  `default:"true" negatable:"" help:"Also start redis-server from PATH, with appendfsync always, to compare with."`
	Setup setup                 `embed:""`
}

// setup is what the tool starts, and where.
type setup struct {
	Binary string `placeholder:"FILE" help:"The raftlist binary (default: the one next to this tool, or built from the checkout)."`
	Dir    string `placeholder:"DIR" help:"Where to make the servers' temporary folder; choose the disk to measure (default: the system's)."`
}

// prepare makes a temporary folder, and finds the binary or builds it there.
func (s setup) prepare(ctx context.Context) (dir, binary string, remove func(), err error) {
	if dir, remove, err = localcluster.TempDir(s.Dir, "raftlist-bench-"); err != nil {
		return "", "", nil, err
	}
	if binary, err = localcluster.Locate(ctx, s.Binary, dir); err != nil {
		remove()
	}
	return dir, binary, remove, err
}

// load is the shape of one measurement.
type load struct {
	Clients  int           `default:"50" help:"Connections."`
	Pipeline int           `default:"16" help:"Commands that each connection sends before it reads."`
	Size     int           `default:"100" help:"Bytes in an element."`
	Duration time.Duration `default:"2s" help:"Length of one measurement."`
	ListMiB  int           `name:"list-mib" default:"64" help:"Most MiB to keep in a list; the clock stops while it is emptied or refilled."`
}

func (l load) describe(rounds int) string {
	return fmt.Sprintf("%d clients, pipeline depth %d, %d-byte elements; medians of %d rounds of %v", l.Clients, l.Pipeline, l.Size, rounds, l.Duration)
}

// elementOverheadBytes is a rough cost of storing an element, so that tiny ones are bounded too.
const elementOverheadBytes = 16

// maxElements is how many elements fit in the memory allowed.
func (l load) maxElements() int { return l.ListMiB << 20 / (l.Size + elementOverheadBytes) }

func (c *benchCommand) Validate() error {
	l := c.Load
	if min(l.Clients, l.Pipeline, l.ListMiB, c.Rounds) < 1 || l.Duration <= 0 || l.Size < 0 {
		return errors.New("--clients, --pipeline, --duration, --list-mib and --rounds must be positive, and --size not negative")
	}
	if l.Clients > l.maxElements()/l.Pipeline {
		return fmt.Errorf("the elements in flight would not fit in %d MiB; lower --clients, --pipeline or --size, or raise --list-mib", l.ListMiB)
	}
	_, err := findWorkloads(c.Workloads)
	return err
}

func (c *benchCommand) Run(ctx context.Context) error {
	chosen, err := findWorkloads(c.Workloads)
	if err != nil {
		return err
	}
	servers := &servers{given: commandline.Strings(c.Addr)}
	defer servers.close()
	if len(servers.given) == 0 {
		if err := servers.start(ctx, c.Setup, c.Redis); err != nil {
			return err
		}
	}
	fmt.Printf("%s\n%s\n", servers, c.Load.describe(c.Rounds))
	for _, workload := range chosen {
		results, err := c.measure(ctx, workload, servers)
		if err != nil {
			return errors.Join(err, servers.deaths())
		}
		fmt.Printf("\n%s: %s\n%s", workload.name, workload.summary, results)
	}
	return nil
}

// measure takes the routes in turns, so that a change in the machine's speed affects all alike.
func (c *benchCommand) measure(ctx context.Context, workload workload, servers *servers) (*table, error) {
	results := &table{}
	for range c.Rounds {
		nodes, err := servers.nodes(ctx)
		if err != nil {
			return nil, err
		}
		for _, route := range append(servers.baseline(), workload.method.routes(nodes)...) {
			method := workload.method
			if route.name == redisRoute {
				method = workload.onRedis()
			}
			sample, err := method.measure(ctx, route, c.Load)
			if err != nil {
				return nil, fmt.Errorf("%s through %s: %w", workload.name, route.name, err)
			}
			results.add(route.name, sample)
		}
		if after, err := servers.nodes(ctx); err == nil && after[0] != nodes[0] {
			fmt.Fprintf(os.Stderr, "warning: the leader changed during a round of %s, so its rows mix roles\n", workload.name)
		}
	}
	return results, nil
}

func main() {
	commandline.Main("raftlist-bench", "Measure the speed and the failover of raftlist.", &commands{})
}
