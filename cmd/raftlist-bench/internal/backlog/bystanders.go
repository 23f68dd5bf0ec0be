package backlog

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

// The bystanders' load is the same whatever the server's speed.
const bystanderClients = 20

// bystanders are clients of other queues. Each pushes a job and pops it, in one round trip, at random moments.
type bystanders struct {
	addr string
	// latencies is where requests that start now are recorded.
	latencies atomic.Pointer[traffic.Histogram]
}

func newBystanders(addr string, latencies *traffic.Histogram) *bystanders {
	b := &bystanders{addr: addr}
	b.latencies.Store(latencies)
	return b
}

func (b *bystanders) run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for i := range bystanderClients {
		group.Go(func() error {
			// The last request is awaited, or the one that a stall held longest would be missing.
			conn, err := respclient.Dial(context.WithoutCancel(ctx), b.addr)
			if err != nil {
				return err
			}
			defer func() { _ = conn.Close() }()
			p, job := pipeline{jobBytes: 100}, span{key: fmt.Sprint("bystander:", i), end: 1}
			return traffic.AtRandomMoments(ctx, func(from time.Time) error {
				latencies := b.latencies.Load()
				list{}.push(&p, job, job)
				list{}.take(&p, job)
				if err := errors.Join(conn.SetDeadline(time.Now().Add(rig.ReplyTimeout)), p.exchange(conn)); err != nil {
					return fmt.Errorf("a client of another queue: %w", err)
				}
				latencies.Record(time.Since(from))
				return nil
			})
		})
	}
	return group.Wait()
}
