package read

import (
	"context"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/node/link"
)

// ownReads is the Source on the leader's own node.
type ownReads struct {
	leader *Leader
	term   uint64
	runs   []entry.Run
	check  quorumCheck
}

func (o *ownReads) begin(runs []entry.Run) <-chan struct{} {
	o.runs = runs
	o.leader.check(&o.check, o.term, o.leader.self)
	return o.check.decided
}

func (o *ownReads) end(ctx context.Context) []entry.RunOutcome {
	runs := o.runs
	o.runs = nil
	return o.leader.answer(ctx, &o.check, runs, &reply.Writer{})
}

// Round is a follower's round of reads, on the leader.
type Round struct {
	leader   *Leader
	follower link.Conn
	reads    entry.Batch
	check    quorumCheck
}

// Begin takes a follower's reads. The caller must Serve or End the round.
func (l *Leader) Begin(follower link.Conn, reads entry.Batch) *Round {
	r := &Round{leader: l, follower: follower, reads: reads}
	if term := l.term.Load(); term != 0 && term == reads.ID.Boot {
		l.check(&r.check, term, follower.Peer())
	}
	return r
}

// Serve ends the round when it is decided. If that takes a probe or an entry it returns at once, so as not to hold up the link's messages.
func (r *Round) Serve() {
	if r.check.decided != nil || r.leader.awaitsEntry(&r.check) {
		go r.serve()
	} else {
		r.serve()
	}
}

func (r *Round) serve() {
	ctx, cancel := context.WithTimeout(context.Background(), timeout) // The follower waits no longer.
	defer cancel()
	if r.check.decided != nil {
		select {
		case <-r.check.decided:
		case <-ctx.Done():
		}
	}
	r.End(ctx)
}

// End answers the follower, with no replies unless the term has been confirmed by now.
func (r *Round) End(ctx context.Context) {
	outcome := entry.Outcome{ID: r.reads.ID, Runs: r.leader.answer(ctx, &r.check, r.reads.Runs, &reply.Writer{Ceiling: maxForwardedReplyBytes})}
	_ = r.follower.Send(link.QueryOutcome, outcome.Encode()) // After a failure the follower turns to the log.
}
