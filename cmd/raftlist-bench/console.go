package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

const (
	consolePoll = 2 * time.Second
	// A node has stopped working for a console this long after its last request.
	consoleLinger = 11 * time.Second
)

type consoleCommand struct {
	Queues   int           `default:"100000" help:"Queues beside those under load."`
	Rounds   int           `default:"5" help:"Measurements with and without the console."`
	Duration time.Duration `default:"15s" help:"Length of one measurement."`
	Setup    rig.Setup     `embed:""`
}

func (c *consoleCommand) Validate() error {
	if min(c.Queues, c.Rounds) < 1 || c.Duration <= 0 {
		return errors.New("--queues, --rounds and --duration must be positive")
	}
	return nil
}

func (c *consoleCommand) Run(ctx context.Context) error {
	return rig.WithServers(ctx, c.Setup, false, func(s *rig.Servers) error {
		leader, _, _, err := s.Routes(ctx)
		if err != nil {
			return err
		}
		node, err := s.Cluster.WaitLeader(ctx)
		if err != nil {
			return err
		}
		load := traffic.StandardLoad(c.Duration)
		if err := c.makeQueues(ctx, traffic.NewScratch(leader, load)); err != nil {
			return err
		}
		fmt.Printf("%s\n%s\nRPUSH, Q.TAKE, Q.ACK beside %d queues; the console is the leader's\n", s, load.Describe(c.Rounds), c.Queues)
		fmt.Printf("  %-8s%16s%16s%10s\n", "round", "closed, jobs/s", "open, jobs/s", "cost")
		var costs []float64
		for round := range c.Rounds {
			var rates [2]float64
			// Each goes first in turn, so that a drift in the machine's speed cancels out.
			for _, open := range []int{round % 2, 1 - round%2} {
				if rates[open], err = jobRate(ctx, leader, load, node.HTTP, open == 1); err != nil {
					return err
				}
			}
			costs = append(costs, 100*(1-rates[1]/rates[0]))
			fmt.Printf("  %-8d%16.0f%16.0f%9.1f%%\n", round+1, rates[0], rates[1], costs[round])
		}
		fmt.Printf("  %-40s%9.1f%%\n", "median", traffic.Median(costs))
		return nil
	})
}

func (c *consoleCommand) makeQueues(ctx context.Context, scratch *traffic.Scratch) error {
	const perScript = 5000
	const script = "for n = ARGV[1], ARGV[2] do redis.call('RPUSH', 'tenant:' .. n, 'a', 'b') end return 1"
	for first := 1; first <= c.Queues; first += perScript {
		if _, err := scratch.Do(ctx, "EVAL", script, "0", fmt.Sprint(first), fmt.Sprint(min(first+perScript-1, c.Queues))); err != nil {
			return err
		}
	}
	return nil
}

func jobRate(ctx context.Context, route rig.Route, load traffic.Load, console string, open bool) (float64, error) {
	if err := rig.Sleep(ctx, consoleLinger); err != nil {
		return 0, err
	}
	watching, closeConsole := context.WithCancel(ctx)
	watched := make(chan error, 1)
	if open {
		go func() { watched <- watchConsole(watching, console) }()
	} else {
		watched <- nil
	}
	sample, err := traffic.LeasedJob().Measure(ctx, route, load)
	closeConsole()
	return sample.Rate, errors.Join(err, <-watched)
}

// watchConsole makes the requests of two tabs until ctx ends: one with the list of queues, and one with a queue's page.
func watchConsole(ctx context.Context, addr string) error {
	for ; ctx.Err() == nil; _ = rig.Sleep(ctx, consolePoll) {
		for _, path := range []string{"status", "queues", "status", "queue?name=tenant:1&span=300", "jobs?name=tenant:1&state=ready"} {
			if err := fetch(ctx, "http://"+addr+"/api/"+path); err != nil && ctx.Err() == nil {
				return err
			}
		}
	}
	return nil
}

func fetch(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return err
}
