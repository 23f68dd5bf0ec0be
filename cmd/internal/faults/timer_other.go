//go:build !linux

package faults

import (
	"context"
	"time"

	"raftlist/transport/pause"
)

// preciseTimer is Go's own timer, which is coarse only on Linux.
type preciseTimer struct {
	ctx context.Context
}

func newPreciseTimer(ctx context.Context) (preciseTimer, error) { return preciseTimer{ctx}, nil }

func (t preciseTimer) wait(d time.Duration) { pause.For(t.ctx, d) }
