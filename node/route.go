package node

import (
	"context"

	"raftlist/node/consensus"
)

// route carries the outbox's batches to whichever node leads, until ctx ends. While
// none does, no batch is made, so commands that time out then are known not to have run.
func route(ctx context.Context, member *consensus.Member, r *replica) {
	var previousLeader uint64
	for ctx.Err() == nil {
		view := member.View()
		during, stop := until(ctx, view.Changed)
		switch {
		case view.Leading:
			p := proposer{raft: member.Raft, replica: r, outbox: r.outbox, followers: r.followers,
				previousLeader: previousLeader, lostLeader: member.LostLeader(view.Term)}
			p.lead(during)
			r.followers.reset()
			pause(during, redialPause)
		case view.Leader != 0:
			previousLeader = view.Leader
			forwarder{member.Port, r.outbox}.follow(during, view)
		default:
			<-during.Done()
		}
		stop()
	}
}

func until(parent context.Context, closed <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	go func() {
		select {
		case <-closed:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
