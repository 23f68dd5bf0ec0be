package node

import (
	"context"
	"time"

	"raftlist/node/consensus"
	"raftlist/node/write/outbox"
	"raftlist/transport/pause"
)

const (
	// A node that is told to stop goes on for drainTime after it last had work and a way to a majority.
	drainTime = outbox.HoldTime + 500*time.Millisecond
	// After busyDrainTime it waits for a busy cluster no longer. That leaves it time to
	// give errors, hand over and exit within the 30 seconds that service managers allow.
	busyDrainTime = 15 * time.Second
)

// drain finishes the commands under way, then sends the cancels and put-backs that closing connections leaves.
func (n *parts) drain(life context.Context, module *consensus.Module) {
	ctx, cancel := context.WithCancel(life)
	defer cancel()
	go func() {
		defer cancel()
		n.awaitDrainLimit(ctx)
	}()
	n.server.Shutdown(ctx)
	for n.router != nil && module.View().Leader != 0 && !n.outbox.Idle() && ctx.Err() == nil {
		pause.For(ctx, time.Millisecond)
	}
}

// awaitDrainLimit returns when a node that is told to stop should wait for its commands no longer.
func (n *parts) awaitDrainLimit(ctx context.Context) {
	began := time.Now()
	for hoped := began; time.Since(hoped) < drainTime && ctx.Err() == nil; pause.For(ctx, outbox.TickInterval) {
		if time.Since(began) >= busyDrainTime {
			n.outbox.SetHealth(nil)
		} else if !n.outbox.Idle() && n.router != nil && n.router.HasQuorum() {
			hoped = time.Now()
		}
	}
}
