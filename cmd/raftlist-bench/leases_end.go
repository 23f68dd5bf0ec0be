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

// endAtOnce times another client's writes while many leases end, by running out and with their connection.
func (r *leasesRun) endAtOnce(ctx context.Context) error {
	fmt.Printf("\n%d leases end at once\n  %-20s%18s%18s%12s\n", endingLeases, "because", "all back in ms", "longest wait ms", "elections")
	for _, ending := range []struct {
		cause string
		begin func(ctx context.Context, list string) error
	}{{"their time is up", r.letRunOut}, {"their client left", r.abandon}} {
		list, term := r.NewKey(), rig.NewestTerm(ctx, r.servers.Cluster)
		if err := ending.begin(ctx, list); err != nil {
			return err
		}
		began := time.Now()
		longest, err := r.writeUntilAllBack(ctx, list)
		if err != nil {
			return err
		}
		took := time.Since(began)
		fmt.Printf("  %-20s%18d%18.1f%12d\n", ending.cause, took.Milliseconds(), longest.Seconds()*1000, max(rig.NewestTerm(ctx, r.servers.Cluster), term)-term)
	}
	return nil
}

// letRunOut takes all the leases in one command, which gives them one deadline.
func (r *leasesRun) letRunOut(ctx context.Context, list string) error {
	const lease, margin = 2 * time.Second, 50 * time.Millisecond
	if err := r.Fill(ctx, list, endingLeases); err != nil {
		return err
	}
	almostDue := time.Now().Add(lease - margin)
	taken, err := r.Do(ctx, "Q.TAKE", "1", list, "COUNT", strconv.Itoa(endingLeases), "LEASE", fmt.Sprint(lease.Milliseconds()))
	switch {
	case err != nil:
		return fmt.Errorf("Q.TAKE: %w", err)
	case len(taken.Items) != endingLeases:
		return traffic.WrongReply("Q.TAKE", taken)
	case time.Now().After(almostDue):
		return errors.New("the leases ran out while they were being taken; use a less busy machine")
	}
	time.Sleep(time.Until(almostDue))
	return nil
}

func (r *leasesRun) abandon(ctx context.Context, list string) error {
	holder, err := r.leaseOut(ctx, list, endingLeases, "TIED")
	if err != nil {
		return err
	}
	return holder.Close()
}

// writeUntilAllBack returns the longest round trip of a write to another key, with a look at the list's length behind it.
func (r *leasesRun) writeUntilAllBack(ctx context.Context, list string) (longest time.Duration, err error) {
	conn, err := r.Dial(ctx, r.Addr)
	if err != nil {
		return 0, err
	}
	pipeline := respclient.AppendCommand(respclient.AppendCommand(nil, "RPUSH", r.NewKey(), "x"), "LLEN", list)
	for reply := (respclient.Reply{}); reply.Int != endingLeases && ctx.Err() == nil; {
		sent := time.Now()
		if _, err := conn.Write(pipeline); err != nil {
			return 0, err
		}
		if err := errors.Join(conn.ReceiveInto(&reply), conn.ReceiveInto(&reply)); err != nil {
			return 0, fmt.Errorf("waiting for the leases to end: %w", err)
		}
		longest = max(longest, time.Since(sent))
	}
	return longest, context.Cause(ctx)
}
