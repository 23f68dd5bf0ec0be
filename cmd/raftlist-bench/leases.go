package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

const (
	leaseRounds   = 5
	leasesPerTake = 5000
	endingLeases  = 100_000
	plainElements = 100_000
)

type leasesCommand struct {
	Duration time.Duration `default:"1s" help:"Length of one measurement."`
	Setup    rig.Setup     `embed:""`
}

func (c *leasesCommand) Validate() error {
	if c.Duration <= 0 {
		return errors.New("--duration must be positive")
	}
	return nil
}

// Run starts a second cluster with next to no leases, to measure in turns with the first.
func (c *leasesCommand) Run(ctx context.Context) error {
	return c.withCluster(ctx, c.Setup, func(r *leasesRun) error {
		fmt.Printf("%s\n%s\n", r.servers, r.load.Describe(leaseRounds))
		if err := r.endAtOnce(ctx); err != nil {
			return err
		}
		return c.withCluster(ctx, rig.Setup{Binary: r.servers.Binary, Dir: c.Setup.Dir}, func(control *leasesRun) error {
			if err := r.jobsBesideLeases(ctx, control); err != nil {
				return err
			}
			return r.plainListBesideLeases(ctx, control)
		})
	})
}

// leasesRun has a cluster to itself, so it need not delete its keys.
type leasesRun struct {
	*traffic.Scratch
	servers *rig.Servers
	leader  rig.Route
	load    traffic.Load
	// queue is the key that has so many leases out.
	queue string
	out   int
}

func (c *leasesCommand) withCluster(ctx context.Context, setup rig.Setup, run func(*leasesRun) error) error {
	return rig.WithServers(ctx, setup, false, func(s *rig.Servers) error {
		leader, _, _, err := s.Routes(ctx)
		if err != nil {
			return err
		}
		r := &leasesRun{servers: s, leader: leader, load: traffic.StandardLoad(c.Duration)}
		r.Scratch = traffic.NewScratch(leader, r.load)
		r.queue = r.NewKey()
		term := rig.NewestTerm(ctx, s.Cluster)
		if err = run(r); err == nil && rig.NewestTerm(ctx, s.Cluster) > term {
			return errors.New("a healthy cluster held an election")
		}
		return err
	})
}

func (r *leasesRun) jobsBesideLeases(ctx context.Context, control *leasesRun) error {
	const few = 100
	fmt.Printf("\nRPUSH, Q.TAKE, Q.ACK with other leases out on the same key\n  %-20s%18s%18s%12s\n", "leases out", "jobs a second", fmt.Sprint("with ", few, " out"), "ratio")
	for _, leases := range []int{10_000, 1_000_000} {
		if err := errors.Join(r.keepOut(ctx, leases), control.keepOut(ctx, few)); err != nil {
			return err
		}
		got, err := traffic.InTurns(ctx, r.servers, leaseRounds, []traffic.Turn{r.jobs(), control.jobs()})
		if err := errors.Join(err, r.checkOut(ctx), control.checkOut(ctx)); err != nil {
			return err
		}
		fmt.Printf("  %-20d%18.0f%18.0f%12.2f\n", leases, got[0].Rate, got[1].Rate, got[0].Rate/got[1].Rate)
	}
	return nil
}

func (r *leasesRun) jobs() traffic.Turn {
	job := traffic.LeasedJob()
	job.List = r.queue
	return traffic.Turn{Measure: job.Measure, Route: r.leader, Load: r.load}
}

func (r *leasesRun) keepOut(ctx context.Context, leases int) error {
	holder, err := r.leaseOut(ctx, r.queue, leases-r.out)
	if r.out = leases; err != nil {
		return err
	}
	return holder.Close()
}

func (r *leasesRun) checkOut(ctx context.Context) error {
	info, err := r.Do(ctx, "Q.INFO", r.queue)
	if err == nil && (len(info.Items) < 4 || string(info.Items[2].Text) != "leased" || info.Items[3].Int != int64(r.out)) {
		return fmt.Errorf("%d leases should be out, but Q.INFO gives %s", r.out, info)
	}
	return err
}

func (r *leasesRun) plainListBesideLeases(ctx context.Context, control *leasesRun) error {
	for _, pattern := range []string{r.queue, r.Prefix + "other:*"} {
		if _, err := r.Do(ctx, "Q.POLICY", "SET", pattern, "max-length", "1000", "reclaim-after", traffic.OutlastsTheRun); err != nil {
			return err
		}
	}
	if _, err := control.Do(ctx, "DEL", control.queue); err != nil {
		return err
	}
	got, err := traffic.InTurns(ctx, r.servers, leaseRounds, traffic.Through(traffic.Push().Measure, r.load, control.leader, r.leader))
	if err != nil {
		return err
	}
	fmt.Printf("\na plain list\n  %-20s%18s%18s\n", "other keys have", "bytes an element", "pushes a second")
	for i, run := range []*leasesRun{control, r} {
		bytes, err := run.elementBytes(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("  %-20s%18.2f%18.0f\n", []string{"nothing", "leases and policies"}[i], bytes, got[i].Rate)
	}
	return nil
}

// elementBytes is the memory charged for each element of a new list.
func (r *leasesRun) elementBytes(ctx context.Context) (float64, error) {
	before, beforeErr := r.usedMemory(ctx)
	fillErr := r.Fill(ctx, r.NewKey(), plainElements)
	after, err := r.usedMemory(ctx)
	return (after - before) / plainElements, errors.Join(beforeErr, fillErr, err)
}

func (r *leasesRun) usedMemory(ctx context.Context) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, rig.ReplyTimeout)
	defer cancel()
	info, err := respclient.Info(ctx, r.Addr, "memory")
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(info["used_memory"], 64)
}

// leaseOut pushes so many elements and takes them, on the connection that it returns.
func (r *leasesRun) leaseOut(ctx context.Context, list string, leases int, options ...string) (*respclient.Conn, error) {
	conn, err := r.Dial(ctx, r.Addr)
	if err != nil {
		return nil, err
	}
	var reply respclient.Reply
	for ; leases > 0; leases -= leasesPerTake {
		count := min(leases, leasesPerTake)
		take := append([]string{"Q.TAKE", "1", list, "COUNT", strconv.Itoa(count), "LEASE", traffic.OutlastsTheRun}, options...)
		if err := errors.Join(r.Fill(ctx, list, count), conn.SetDeadline(time.Now().Add(rig.ReplyTimeout))); err != nil {
			return nil, err
		}
		if err := conn.Send(take...); err != nil {
			return nil, err
		}
		if err := conn.ReceiveInto(&reply); err != nil {
			return nil, fmt.Errorf("Q.TAKE: %w", err)
		}
		if len(reply.Items) != count {
			return nil, traffic.WrongReply("Q.TAKE", reply)
		}
	}
	return conn, nil
}
