// Package pause sleeps in a way that a context can cut short.
package pause

import (
	"context"
	"time"
)

// For sleeps for d, or until ctx ends. It reports whether ctx is still live.
func For(ctx context.Context, d time.Duration) bool { return Until(ctx, nil, d) }

// Until is For, but also wakes when it receives from event.
func Until(ctx context.Context, event <-chan struct{}, d time.Duration) bool {
	select {
	case <-event:
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// ToBeat is the time until the clock next shows a multiple of interval, and at most that.
// Waking a process is most of what an idle timer costs, and those that keep the beat share one wake-up.
func ToBeat(interval time.Duration) time.Duration {
	return interval - time.Duration(time.Now().UnixNano())%interval
}
