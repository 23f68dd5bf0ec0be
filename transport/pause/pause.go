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
