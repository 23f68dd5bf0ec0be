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
	leaseRounds    = 5
	leasesPerTake  = 5000
	endingLeases   = 100_000
	plainElements  = 100_000
	outlastsTheRun = "86400000" // milliseconds
)

type leasesCommand struct {
	Duration time.Duration `default:"1s" help:"Length of one measurement."`
	Setup    setup         `embed:""`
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
		fmt.Printf("%s\n%s\n", r.servers, r.load.describe(leaseRounds))
		if err := r.endAtOnce(ctx); err != nil {
			return err
		}
		return c.withCluster(ctx, setup{Binary: r.servers.binary, Dir: c.Setup.Dir}, func(control *leasesRun) error {
			if err := r.jobsBesideLeases(ctx, control); err != nil {
				return err
			}
			return r.plainListBesideLeases(ctx, control)
		})
	})
}

// leasesRun has a cluster to itself, so it need not delete its keys.
type leasesRun struct {
	*scratch
	servers *servers
	leader  route
	load    load
	// queue is the key that has so many leases out.
	queue string
	out   int
}

func (c *leasesCommand) withCluster(ctx context.Context, setup setup, run func(*leasesRun) error) error {
	return withServers(ctx, setup, false, func(s *servers) error {
		leader, _, _, err := s.routes(ctx)
		if err != nil {
			return err
		}
		r := &leasesRun{servers: s, leader: leader, load: standardLoad(c.Duration)}
		r.scratch = newScratch(leader, r.load)
		r.queue = r.newKey()
		term := newestTerm(ctx, s.cluster)
		if err = run(r); err == nil && newestTerm(ctx, s.cluster) > term {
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
		got, err := r.servers.inTurns(ctx, leaseRounds, []turn{r.jobs(), control.jobs()})
		if err := errors.Join(err, r.checkOut(ctx), control.checkOut(ctx)); err != nil {
			return err
		}
		fmt.Printf("  %-20d%18.0f%18.0f%12.2f\n", leases, got[0].rate, got[1].rate, got[0].rate/got[1].rate)
	}
	return nil
}

func (r *leasesRun) jobs() turn {
	job := leasedJob()
	job.list = r.queue
	return turn{job.measure, r.leader, r.load}
}

func (r *leasesRun) keepOut(ctx context.Context, leases int) error {
	holder, err := r.leaseOut(ctx, r.queue, leases-r.out)
	if r.out = leases; err != nil {
		return err
	}
	return holder.Close()
}

func (r *leasesRun) checkOut(ctx context.Context) error {
	info, err := r.do(ctx, "Q.INFO", r.queue)
	if err == nil && (len(info.Items) < 4 || string(info.Items[2].Text) != "leased" || info.Items[3].Int != int64(r.out)) {
		return fmt.Errorf("%d leases should be out, but Q.INFO gives %s", r.out, info)
	}
	return err
}

func (r *leasesRun) plainListBesideLeases(ctx context.Context, control *leasesRun) error {
	for _, pattern := range []string{r.queue, r.prefix + "other:*"} {
		if _, err := r.do(ctx, "Q.POLICY", "SET", pattern, "max-length", "1000", "reclaim-after", outlastsTheRun); err != nil {
			return err
		}
	}
	if _, err := control.do(ctx, "DEL", control.queue); err != nil {
		return err
	}
	got, err := r.servers.inTurns(ctx, leaseRounds, through(push().measure, r.load, control.leader, r.leader))
	if err != nil {
		return err
	}
	fmt.Printf("\na plain list\n  %-20s%18s%18s\n", "other keys have", "bytes an element", "pushes a second")
	for i, run := range []*leasesRun{control, r} {
		bytes, err := run.elementBytes(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("  %-20s%18.2f%18.0f\n", []string{"nothing", "leases and policies"}[i], bytes, got[i].rate)
	}
	return nil
}

// elementBytes is the memory charged for each element of a new list.
func (r *leasesRun) elementBytes(ctx context.Context) (float64, error) {
	before, beforeErr := r.usedMemory(ctx)
	fillErr := r.fill(ctx, r.newKey(), plainElements)
	after, err := r.usedMemory(ctx)
	return (after - before) / plainElements, errors.Join(beforeErr, fillErr, err)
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
