package rig

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"raftlist/transport/pause"
)

// ReplyTimeout is how long a server may be silent before the run fails.
const ReplyTimeout = 30 * time.Second

// Sleep fails if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	pause.For(ctx, d)
	return context.Cause(ctx)
}

// Poll waits until a condition holds.
func Poll(ctx context.Context, holds func() bool) error {
	for ctx.Err() == nil && !holds() {
		time.Sleep(10 * time.Millisecond)
	}
	return context.Cause(ctx)
}

// Meanwhile runs step while background runs. The background is to return nil once its context ends.
func Meanwhile(ctx context.Context, background, step func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	untilDone, done := context.WithCancel(ctx)
	group.Go(func() error { return background(untilDone) })
	group.Go(func() error { defer done(); return step(ctx) })
	return group.Wait()
}
