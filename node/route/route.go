// Package route connects a node's writes and reads to whichever node leads, and knows whether it has a way to a quorum.
// It has the goroutines and sockets that packages write and read do without.
package route

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"raftlist/fsm/entry"
	"raftlist/node/consensus"
	"raftlist/node/consensus/hraft"
	"raftlist/node/link"
	"raftlist/node/read"
	"raftlist/node/replica"
	"raftlist/node/write"
	"raftlist/node/write/outbox"
	"raftlist/transport/pause"
	"raftlist/transport/peer"
)

const (
	redialPause = 10 * time.Millisecond
	dialTimeout = time.Second
)

// Config has the parts of a node that a router connects.
type Config struct {
	Self      uint64
	Consensus *consensus.Module
	Replica   *replica.Replica
	Outbox    *outbox.Outbox
	Followers *write.Followers
	Reader    *read.Reader
	// Version returns the version to stamp entries with.
	Version func() entry.Version
	Logger  *slog.Logger
}

// Router leads or follows, as Raft decides.
type Router struct {
	config        Config
	leader        leaderEnd
	leaderChanges atomic.Uint64
}

// New returns a router that does nothing until Run.
func New(config Config) *Router {
	reads := read.NewLeader(config.Self, config.Consensus.Raft, config.Consensus.Raft, config.Followers, config.Replica)
	return &Router{config: config, leader: leaderEnd{config.Followers, reads, config.Logger}}
}

// Run returns when ctx ends. While no node leads, no batch is made, so commands that time out then are known not to have run.
func (r *Router) Run(ctx context.Context) {
	go r.leader.accept(r.config.Consensus.Port.Links())
	r.config.Outbox.SetHealth(r.watchHealth())
	var previousLeader, leaderTerm uint64
	var known hraft.View
	// proposed is closed once the last proposer has returned, which a slow command can put off until long after its term.
	proposed := make(chan struct{})
	close(proposed)
	for ctx.Err() == nil {
		view := r.config.Consensus.View()
		r.logChange(known, view)
		if known = view; view.Leader != 0 && view.Term != leaderTerm {
			leaderTerm = view.Term
			r.leaderChanges.Add(1)
		}
		during, stop := until(ctx, view.Changed)
		switch {
		case view.Leading:
			if closedBefore(during, proposed) {
				proposed = make(chan struct{})
				r.lead(during, view.Term, previousLeader, proposed)
				pause.For(during, redialPause)
			}
		case view.Leader != 0:
			previousLeader = view.Leader
			r.followBeside(during, proposed, view)
		default:
			<-during.Done()
		}
		stop()
	}
}

// LeaderChanges counts the terms whose leader this node has known.
func (r *Router) LeaderChanges() uint64 { return r.leaderChanges.Load() }

// logChange is silent about failed elections, which change nothing.
func (r *Router) logChange(before, now hraft.View) {
	switch {
	case now.Leader == 0 && before.Leader != 0:
		r.config.Logger.Info("lost the leader", "leader", before.LeaderAddress, "term", before.Term)
	case now.Leader != 0 && (now.Leader != before.Leader || now.Term != before.Term):
		r.config.Logger.Info("the cluster has a leader", "leader", now.LeaderAddress, "term", now.Term, "this_node", now.Leading)
	}
}

// lead returns when ctx ends or an entry fails. It closes proposed once its proposer has returned, which may be later.
func (r *Router) lead(ctx context.Context, term, previousLeader uint64, proposed chan struct{}) {
	c := &r.config
	proposer := write.Proposer{Self: c.Self, Log: c.Consensus.Raft, Replica: c.Replica, Outbox: c.Outbox, Followers: c.Followers,
		Version: c.Version, Throttle: c.Consensus.Raft.WriterPause, PreviousLeader: previousLeader, LostLeader: c.Consensus.LostLeader(term)}
	c.Consensus.Raft.Promise(r.tellStored)
	defer c.Consensus.Raft.Promise(nil)
	defer r.leader.reads.Resign()
	defer r.serveReads(ctx, r.leader.reads.Lead(term))()
	go func() {
		defer close(proposed)
		proposer.Run(ctx)
		c.Followers.Reset()
	}()
	closedBefore(ctx, proposed)
}

// tellStored lets each follower that makes a majority with this node commit an entry by itself.
func (r *Router) tellStored(at hraft.Stored) {
	r.config.Followers.SendTo(link.Stored, link.EncodeID(link.Position(at)), func(node uint64) bool {
		return r.config.Consensus.Raft.IsMajority([]uint64{r.config.Self, node})
	})
}

func (r *Router) serveReads(ctx context.Context, source read.Source) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	queue := r.config.Reader.Connect(source)
	go queue.Serve(ctx)
	return func() {
		queue.Close()
		cancel()
	}
}

// followBeside does not wait long for a proposer that has yet to return. That one may
// still make a batch and fail to append it, so a new link then sends what is in flight.
func (r *Router) followBeside(ctx context.Context, proposed <-chan struct{}, view hraft.View) {
	briefly, cancel := context.WithTimeout(ctx, redialPause)
	defer cancel()
	if !closedBefore(briefly, proposed) {
		meanwhile, stop := until(ctx, proposed)
		defer stop()
		r.follow(meanwhile, view)
	}
	r.follow(ctx, view)
}

// follow keeps a link to one leader until ctx ends.
func (r *Router) follow(ctx context.Context, view hraft.View) {
	for ; ctx.Err() == nil; pause.For(ctx, redialPause) {
		dialing, cancel := context.WithTimeout(ctx, dialTimeout)
		conn, err := r.config.Consensus.Port.DialLink(dialing, view.Leader, view.LeaderAddress)
		cancel()
		if err == nil {
			r.forward(ctx, conn)
		}
	}
}

// forward returns when the link fails or ctx ends.
func (r *Router) forward(ctx context.Context, conn *peer.Link) {
	defer func() { _ = conn.Close() }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	end := followerEnd{r.config.Outbox, read.NewFollower(r.config.Self, r.config.Consensus.Raft, conn),
		func(at link.Position) { r.config.Consensus.Raft.LeaderStored(conn.Peer(), hraft.Stored(at)) }}
	defer r.serveReads(ctx, end.reads)()
	go func() {
		defer cancel()
		end.receive(conn)
	}()
	write.Forwarder{Outbox: r.config.Outbox, Leader: conn}.Run(ctx)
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

func until(parent context.Context, closed <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	go func() {
		defer cancel()
		closedBefore(ctx, closed)
	}()
	return ctx, cancel
}
