package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"raftlist/cmd/internal/respclient"
)

const (
	leaseRounds    = 3
	leasesPerTake  = 5000
	endingLeases   = 100_000
	plainElements  = 100_000
	outlastsTheRun = "86400000" // milliseconds
)

type leasesCommand struct {
	Duration time.Duration `default:"1s" help:"Length of one measurement."`
	Site     site          `embed:""`
}

func (c *leasesCommand) Validate() error {
	if c.Duration <= 0 {
		return errors.New("--duration must be positive")
	}
	return nil
}

func (c *leasesCommand) Run(ctx context.Context) error {
	servers := &servers{}
	defer servers.close()
	if err := servers.start(ctx, c.Site, false); err != nil {
		return err
	}
	nodes, err := servers.nodes(ctx)
	if err != nil {
		return err
	}
	r := &leasesRun{servers: servers, leader: route{addrs: []string{nodes[0].addr}},
		load: standardLoad(c.Duration)}
	r.scratch = newScratch(r.leader, r.load)
	fmt.Printf("%s\n%s\n", servers, r.load.describe(leaseRounds))
	return errors.Join(r.run(ctx), servers.deaths())
}

// leasesRun has a cluster to itself, so it need not delete its keys.
type leasesRun struct {
	*scratch
	servers *servers
	leader  route
	load    load
}

func (r *leasesRun) run(ctx context.Context) error {
	firstTerm := newestTerm(ctx, r.servers.cluster)
	alone, err := r.plainList(ctx)
	if err != nil {
		return err
	}
	if err := r.endAtOnce(ctx); err != nil {
		return err
	}
	list := r.newKey()
	if err := r.jobsBesideLeases(ctx, list); err != nil {
		return err
	}
	for _, pattern := range []string{list, r.prefix + "other:*"} {
		if _, err := r.do(ctx, "Q.POLICY", "SET", pattern, "max-length", "1000", "reclaim-after", outlastsTheRun); err != nil {
			return err
		}
	}
	beside, err := r.plainList(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("\na plain list\n  %-20s%18s%18s\n  %-20s%s\n  %-20s%s\n", "other keys have", "bytes an element", "pushes a second",
		"nothing", alone, "leases and policies", beside)
	if newestTerm(ctx, r.servers.cluster) > firstTerm {
		return errors.New("a healthy cluster held an election")
	}
	return nil
}

func (r *leasesRun) measure(ctx context.Context, method method, results *table, row string) error {
	for range leaseRounds {
		sample, err := method.measure(ctx, r.leader, r.load)
		if err != nil {
			return err
		}
		results.add(row, sample)
	}
	return nil
}

// plainList returns the figures of one row.
func (r *leasesRun) plainList(ctx context.Context) (string, error) {
	list := r.newKey()
	before, err := r.usedMemory(ctx)
	if err != nil {
		return "", err
	}
	if err := r.fill(ctx, list, plainElements); err != nil {
		return "", err
	}
	after, err := r.usedMemory(ctx)
	if err != nil {
		return "", err
	}
	var pushes table
	if err := r.measure(ctx, push(), &pushes, list); err != nil {
		return "", err
	}
	return fmt.Sprintf("%18.2f%18.0f", (after-before)/plainElements, pushes.median(list).rate), nil
}

func (r *leasesRun) usedMemory(ctx context.Context) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	info, err := respclient.Info(ctx, r.addr, "memory")
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(info["used_memory"], 64)
}

func (r *leasesRun) jobsBesideLeases(ctx context.Context, list string) error {
	job, results, out := leasedJob(), &table{}, 0
	job.list = list
	for _, leases := range []int{100, 10_000, 1_000_000} {
		holder, err := r.leaseOut(ctx, list, leases-out)
		if err != nil {
			return err
		}
		_ = holder.Close()
		out = leases
		if err := r.measure(ctx, job, results, fmt.Sprint("leader, ", leases, " out")); err != nil {
			return err
		}
		info, err := r.do(ctx, "Q.INFO", list)
		if err != nil {
			return err
		}
		if len(info.Items) < 4 || string(info.Items[2].Text) != "leased" || info.Items[3].Int != int64(leases) {
			return fmt.Errorf("%d leases should be out, but Q.INFO gives %s", leases, info)
		}
	}
	fmt.Printf("\nRPUSH, Q.TAKE, Q.ACK with other leases out on the same key\n%s", results)
	return nil
}

// leaseOut pushes so many elements and takes them, on the connection that it returns.
func (r *leasesRun) leaseOut(ctx context.Context, list string, leases int, options ...string) (*respclient.Conn, error) {
	conn, err := r.dial(ctx, r.addr)
	if err != nil {
		return nil, err
	}
	var reply respclient.Reply
	for ; leases > 0; leases -= leasesPerTake {
		count := min(leases, leasesPerTake)
		take := append([]string{"Q.TAKE", "1", list, "COUNT", strconv.Itoa(count), "LEASE", outlastsTheRun}, options...)
		if err := errors.Join(r.fill(ctx, list, count), conn.SetDeadline(time.Now().Add(replyTimeout))); err != nil {
			return nil, err
		}
		if err := conn.Send(take...); err != nil {
			return nil, err
		}
		if err := conn.ReceiveInto(&reply); err != nil {
			return nil, fmt.Errorf("Q.TAKE: %w", err)
		}
		if len(reply.Items) != count {
			return nil, wrongReply("Q.TAKE", reply)
		}
	}
	return conn, nil
}
