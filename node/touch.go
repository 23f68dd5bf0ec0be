package node

import (
	"context"
	"time"

	"raftlist/node/consensus"
	"raftlist/node/outbox"
	"raftlist/transport/pause"
)

const (
	// A node that is told to stop goes on for lingerTime after it last had work and a way to a majority.
	lingerTime = outbox.HoldTime + 500*time.Millisecond
	// After leavingPatience it waits for a busy cluster no longer. That leaves it time to
	// give errors, hand over and exit within the 30 seconds that service managers allow.
	leavingPatience = 15 * time.Second
)

// inTouch reports whether this node has a working way to a majority: it leads, which Raft lets it do
// only while most voters answer, or it hears from a leader and has a forwarding link to it. It takes
// no lock that the machine holds, and notices a silent failure within about half a second.
func (f *frontend) inTouch() bool { return inTouch(f.member.Load(), f.replica) }

func inTouch(member *consensus.Module, r *replica) bool {
	return member != nil && (member.View().Leading || member.HearsLeader() && r.queries.served())
}

// standing returns what the outbox asks at each tick, to tell a slow cluster from a lost one.
func standing(member *consensus.Module, r *replica) func() outbox.Standing {
	var holder, index uint64
	return func() outbox.Standing {
		holderBefore, indexBefore := holder, index
		switch holder, index = r.mu.holder(), r.figures().Index; {
		case !inTouch(member, r):
			return outbox.OutOfTouch
		// A new leader may have a long log to apply first. A follower's progress says nothing of its own batch.
		case holder != 0 && holder == holderBefore, r.restoring.Load(), index != indexBefore && member.View().Leading:
			return outbox.Busy
		}
		return outbox.InTouch
	}
}

// whileDraining returns a context that ends when a node that is told to stop should wait for its commands no longer.
func (f *frontend) whileDraining(life context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(life)
	go func() {
		defer cancel()
		began, box := time.Now(), f.replica.outbox
		for hoped := began; time.Since(hoped) < lingerTime && ctx.Err() == nil; pause.For(ctx, outbox.TickInterval) {
			if time.Since(began) >= leavingPatience {
				box.SetStanding(nil)
			} else if !box.Idle() && f.inTouch() {
				hoped = time.Now()
			}
		}
	}()
	return ctx, cancel
}
