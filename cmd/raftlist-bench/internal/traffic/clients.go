package traffic

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/rig"
)

// Client does some operations and awaits their replies. It may speak any protocol.
type Client func() (operations int, err error)

// FlatOut has each client go again as soon as it is answered.
func FlatOut(ctx context.Context, clients []Client, duration time.Duration) (Sample, error) {
	return flatOutDuring(ctx, clients, func(ctx context.Context) error { return rig.Sleep(ctx, duration) })
}

func flatOutDuring(ctx context.Context, clients []Client, wait func(context.Context) error) (Sample, error) {
	return timeClients(ctx, clients, wait, func(ctx context.Context, send func(time.Time) error) (err error) {
		for more := true; more; more = err == nil && ctx.Err() == nil {
			err = send(time.Now())
		}
		return err
	})
}

// Paced has each client go AtRandomMoments.
func Paced(ctx context.Context, clients []Client, duration time.Duration) (Sample, error) {
	return timeClients(ctx, clients, func(ctx context.Context) error { return rig.Sleep(ctx, duration) }, AtRandomMoments)
}

func timeClients(ctx context.Context, clients []Client, wait func(context.Context) error, repeat func(context.Context, func(from time.Time) error) error) (Sample, error) {
	var (
		latencies  Histogram
		operations atomic.Int64
	)
	start := time.Now()
	err := rig.Meanwhile(ctx, func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, client := range clients {
			group.Go(func() error {
				return repeat(ctx, func(from time.Time) error {
					done, err := client()
					latencies.Record(time.Since(from))
					operations.Add(int64(done))
					return err
				})
			})
		}
		return group.Wait()
	}, wait)
	return latencies.sample(float64(operations.Load()) / time.Since(start).Seconds()), err
}

// Repeated has each client send one command flat out, which must get this integer.
func Repeated(want int, command ...string) MeasureFunc {
	return func(ctx context.Context, route rig.Route, load Load) (_ Sample, err error) {
		s := NewScratch(route, load)
		defer s.Close(&err)
		clients, err := s.clients(ctx, route, load, sending(integer(want), func() []string { return command }))
		if err != nil {
			return Sample{}, err
		}
		return FlatOut(ctx, clients, load.Duration)
	}
}

// sending makes clients that send one command at a time.
func sending(want expected, command func() []string) func(*respclient.Conn) Client {
	return func(conn *respclient.Conn) Client {
		var b batch
		return func() (int, error) {
			b.add(want, command()...)
			return 1, b.exchangeInTime(conn)
		}
	}
}
