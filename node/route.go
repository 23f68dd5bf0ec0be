package node

import (
	"context"

	"raftlist/node/consensus"
	"raftlist/node/consensus/hraft"
	"raftlist/transport/pause"
)

// route carries the outbox's batches to whichever node leads, until ctx ends. While
// none does, no batch is made, so commands that time out then are known not to have run.
func route(ctx context.Context, member *consensus.Module, r *replica) {
	var previousLeader uint64
	var known hraft.View
	// proposed is closed once the last proposer has returned, which a slow command can put off until long after its term.
	proposed := make(chan struct{})
	close(proposed)
	r.outbox.SetStanding(standing(member, r))
	for ctx.Err() == nil {
		view := member.View()
		noteLeader(r, known, view)
		known = view
		during, stop := until(ctx, view.Changed)
		switch {
		case view.Leading:
			if !closedBefore(during, proposed) {
				break
			}
			p := proposer{member: member, raft: member.Raft, replica: r, outbox: r.outbox, followers: r.followers,
				previousLeader: previousLeader, lostLeader: member.LostLeader(view.Term)}
			reads := newReader(member, r, view.Term)
			r.followers.reader.Store(reads)
			stopReads := r.queries.start(during, reads.answerOwn)
			done := make(chan struct{})
			go func() {
				defer close(done)
				p.lead(during)
				r.followers.reset()
			}()
			proposed = done
			closedBefore(during, proposed)
			stopReads()
			r.followers.reader.Store(nil)
			pause.For(during, redialPause)
		case view.Leader != 0:
			previousLeader = view.Leader
			followBeside(during, proposed, member, r, view)
		default:
			<-during.Done()
		}
		stop()
	}
}

// followBeside does not wait long for a proposer that has yet to return. That one may
// still make a batch and fail to append it, so a new link then sends what is in flight.
func followBeside(ctx context.Context, proposed <-chan struct{}, member *consensus.Module, r *replica, view hraft.View) {
	briefly, cancel := context.WithTimeout(ctx, redialPause)
	defer cancel()
	if !closedBefore(briefly, proposed) {
		meanwhile, stop := until(ctx, proposed)
		defer stop()
		follow(meanwhile, member, r, view)
	}
	follow(ctx, member, r, view)
}

// closedBefore waits, and reports whether c was closed before ctx ended.
func closedBefore(ctx context.Context, c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	case <-ctx.Done():
		return false
	}
}

// noteLeader logs and counts a change of leadership. Failed elections change nothing, so they stay silent.
func noteLeader(r *replica, before, now hraft.View) {
	switch logger := r.followers.logger; {
	case now.Leader == 0 && before.Leader != 0:
		logger.Info("lost the leader", "leader", before.LeaderAddress, "term", before.Term)
	case now.Leader != 0 && (now.Leader != before.Leader || now.Term != before.Term):
		logger.Info("the cluster has a leader", "leader", now.LeaderAddress, "term", now.Term, "this_node", now.Leading)
		if r.leaderTerm.Swap(now.Term) != now.Term {
			r.leaderChanges.Add(1)
		}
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
