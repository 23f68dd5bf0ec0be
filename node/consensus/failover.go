package consensus

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"raftlist/node/consensus/hraft"
	"raftlist/transport/pause"
	"raftlist/transport/peer"
)

const (
	// A leader may be silent for silenceTicks. The first half is slept through, since a healthy
	// one is heard within it. The rest are counted, so that this node's own pause is not silence.
	silenceTicks = 16
	sleptTicks   = silenceTicks / 2
	probeTimeout = 200 * time.Millisecond
	// turnTime is how long each better candidate is given to stand. It covers the
	// gap between two heartbeats, by which nodes can differ in noticing a silence.
	turnTime = 150 * time.Millisecond
)

// silenceTick has a silence end a fifth sooner than Raft's own timer can.
func silenceTick(timeout time.Duration) time.Duration { return timeout * 4 / 5 / silenceTicks }

// failover replaces a lost leader sooner than Raft's timers would, and without
// a split vote. The election it starts skips the pre-vote and would depose any
// leader, so most voters must first have lost this one, each on its own evidence.
type failover struct {
	self   uint64
	raft   *hraft.Instance
	port   *peer.Port
	tick   time.Duration
	logger *slog.Logger

	// silentAt is Raft's count of calls heard, once that has stood still for too long.
	silentAt atomic.Pointer[uint64]
	silenced chan struct{}
	ended    atomic.Pointer[leadership] // the last that this node stood to end
}

func newFailover(config Config, r *hraft.Instance, port *peer.Port) *failover {
	return &failover{
		self: config.Dir.Identity().Node, raft: r, port: port, tick: silenceTick(config.Timeout), logger: config.Logger,
		silenced: make(chan struct{}, 1),
	}
}

func (f *failover) listen(ctx context.Context) {
	heard, quiet := uint64(0), 0
	for wait := f.tick; pause.For(ctx, wait); {
		wait = f.tick
		if now := f.raft.Heard(); now != heard {
			heard, quiet = now, 0
			wait = max(sleptTicks*f.tick-f.raft.SinceHeard(), f.tick)
		} else if quiet++; quiet > silenceTicks-sleptTicks {
			// A leader stays in this state, since it hears from none.
			f.silentAt.Store(&now)
			wait = sleptTicks * f.tick
			select {
			case f.silenced <- struct{}{}:
			default:
			}
		}
	}
}

func (f *failover) run(ctx context.Context) {
	for ctx.Err() == nil {
		view := f.raft.View()
		var again <-chan time.Time
		if view.Leader != 0 && !view.Leading {
			// No signal will come when the port of a leader that has hung up closes too.
			if f.replaceIfLost(ctx, view); f.silent() || !f.port.Connected(view.Leader) {
				again = time.After(f.tick)
			}
		}
		select {
		case <-again:
		case <-view.Changed:
		case <-f.silenced:
		case <-f.port.HangUps():
		case <-ctx.Done():
		}
	}
}

func (f *failover) silent() bool {
	at := f.silentAt.Load()
	return at != nil && *at == f.raft.Heard()
}

func (f *failover) lost(ctx context.Context, l leadership) bool {
	if f.silent() {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return f.port.Gone(ctx, l.Leader, l.Address)
}

// answerPoll looks at the log last: it is complete only once the leader is lost.
func (f *failover) answerPoll(ctx context.Context, l leadership) pollReply {
	lost := l.Leader != f.self && f.lost(ctx, l)
	view := f.raft.View()
	return pollReply{Lost: lost && !view.Leading, Term: view.Term, Log: f.raft.LastPosition()}
}

// replaceIfLost returns when the leader is back, the view has changed, or this node has stood for election.
func (f *failover) replaceIfLost(ctx context.Context, view hraft.View) {
	l := leadership{view.Leader, view.LeaderAddress, view.Term}
	var agreed time.Time
	for began := time.Now(); f.raft.View() == view; {
		heard := f.raft.Heard()
		if !f.lost(ctx, l) {
			return
		}
		ahead, confirmed := f.pollVoters(ctx, l)
		if !confirmed {
			agreed = time.Time{}
		} else if agreed.IsZero() {
			agreed = time.Now()
		}
		if confirmed && time.Since(agreed) >= time.Duration(ahead)*turnTime {
			f.stand(l, func() bool { return f.raft.View() == view && f.raft.Heard() == heard })
			return
		}
		if !pause.For(ctx, min(time.Millisecond+time.Since(began)/8, maxPollInterval)) {
			return
		}
	}
}

// pollVoters reports whether most voters have lost the leader, and how many are better placed to succeed it.
func (f *failover) pollVoters(ctx context.Context, l leadership) (ahead int, confirmed bool) {
	voters := votersOf(f.raft)
	if !voters.has(f.self) {
		return 0, false
	}
	own := candidate{f.self, pollReply{Log: f.raft.LastPosition()}}
	lost := 1
	for _, c := range voters.poll(ctx, f.port, f.self, l) {
		if c.Term > l.Term {
			return 0, false // an election is under way, or over
		}
		if c.Lost {
			lost++
		}
		if compareCandidates(c, own) > 0 {
			ahead++
		}
	}
	return ahead, lost >= voters.majority()
}

func (f *failover) stand(l leadership, still func() bool) {
	f.ended.Store(&l)
	if f.raft.StandForElection(still) {
		f.logger.Info("most voters have lost the leader; standing for election", "leader", l.Address, "term", l.Term)
	}
}
