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

// reign is one node's leadership.
type reign struct {
	Leader  uint64 `json:"leader"`
	Address string `json:"address"`
	Term    uint64 `json:"term"`
}

// testimony is what a node says of a reign.
type testimony struct {
	Lost bool        `json:"lost"` // it has lost that leader too
	Term uint64      `json:"term"`
	Log  logPosition `json:"log"`
}

// succession replaces a lost leader sooner than Raft's timers would, and without
// a split vote. The election it starts skips the pre-vote and would depose any
// leader, so most voters must first have lost this one, each on its own evidence.
type succession struct {
	self      uint64
	member    *Module
	transport *peer.Transport
	tick      time.Duration
	logger    *slog.Logger

	// silentAt is the transport's count of calls heard, once that has stood still for too long.
	silentAt atomic.Pointer[uint64]
	silenced chan struct{}
	ended    atomic.Pointer[reign] // the last that this node stood to end
}

func (s *succession) listen(ctx context.Context) {
	heard, quiet := uint64(0), 0
	for wait := s.tick; pause.For(ctx, wait); {
		wait = s.tick
		if now := s.transport.Heard(); now != heard {
			heard, quiet = now, 0
			wait = max(sleptTicks*s.tick-s.transport.SinceHeard(), s.tick)
		} else if quiet++; quiet > silenceTicks-sleptTicks {
			// A leader stays in this state, since it hears from none.
			s.silentAt.Store(&now)
			wait = sleptTicks * s.tick
			select {
			case s.silenced <- struct{}{}:
			default:
			}
		}
	}
}

func (s *succession) run(ctx context.Context) {
	for ctx.Err() == nil {
		view := s.member.View()
		var again <-chan time.Time
		if view.Leader != 0 && !view.Leading {
			// No signal will come when the port of a leader that has hung up closes too.
			if s.replaceIfLost(ctx, view); s.silent() || !s.member.Port.Connected(view.Leader) {
				again = time.After(s.tick)
			}
		}
		select {
		case <-again:
		case <-view.Changed:
		case <-s.silenced:
		case <-s.member.Port.HangUps():
		case <-ctx.Done():
		}
	}
}

func (s *succession) silent() bool {
	at := s.silentAt.Load()
	return at != nil && *at == s.transport.Heard()
}

func (s *succession) lost(ctx context.Context, r reign) bool {
	if s.silent() {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return s.member.Port.Gone(ctx, r.Leader, r.Address)
}

// testify looks at the log last: it is complete only once the leader is lost.
func (s *succession) testify(ctx context.Context, r reign) testimony {
	lost := r.Leader != s.self && s.lost(ctx, r)
	view := s.member.View()
	return testimony{Lost: lost && !view.Leading, Term: view.Term, Log: lastPosition(s.member.Raft)}
}

// replaceIfLost returns when the leader is back, the view has changed, or this node has stood for election.
func (s *succession) replaceIfLost(ctx context.Context, view hraft.View) {
	r := reign{view.Leader, view.LeaderAddress, view.Term}
	var agreed time.Time
	for began := time.Now(); s.member.View() == view; {
		heard := s.transport.Heard()
		if !s.lost(ctx, r) {
			return
		}
		ahead, confirmed := s.consult(ctx, r)
		if !confirmed {
			agreed = time.Time{}
		} else if agreed.IsZero() {
			agreed = time.Now()
		}
		if confirmed && time.Since(agreed) >= time.Duration(ahead)*turnTime {
			s.stand(r, func() bool { return s.member.View() == view && s.transport.Heard() == heard })
			return
		}
		if !pause.For(ctx, min(time.Millisecond+time.Since(began)/8, maxPollInterval)) {
			return
		}
	}
}

// consult reports whether most voters have lost the leader, and how many are better placed to succeed it.
func (s *succession) consult(ctx context.Context, r reign) (ahead int, confirmed bool) {
	electorate := votersOf(s.member.Raft)
	if !electorate.has(s.self) {
		return 0, false
	}
	own := witness{s.self, testimony{Log: lastPosition(s.member.Raft)}}
	lost := 1
	for _, w := range electorate.canvass(ctx, s.member.Port, s.self, r) {
		if w.Term > r.Term {
			return 0, false // an election is under way, or over
		}
		if w.Lost {
			lost++
		}
		if compareWitnesses(w, own) > 0 {
			ahead++
		}
	}
	return ahead, lost >= electorate.majority()
}

func (s *succession) stand(r reign, still func() bool) {
	s.ended.Store(&r)
	if s.transport.StandForElection(still) {
		s.logger.Info("most voters have lost the leader; standing for election", "leader", r.Address, "term", r.Term)
	}
}

// LostLeader returns the node that this one replaced in the given term because
// most voters had lost it, or else 0.
func (m *Module) LostLeader(term uint64) uint64 {
	if r := m.succession.ended.Load(); r != nil && r.Term+1 == term {
		return r.Leader
	}
	return 0
}

// HearsLeader reports whether this node follows a leader whose heartbeats still arrive. Raft's
// own view is slower to notice, and stands still while its main loop waits for the machine.
func (m *Module) HearsLeader() bool {
	view := m.View()
	return view.Leader != 0 && !view.Leading && !m.succession.silent()
}
