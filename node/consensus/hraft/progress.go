package hraft

import (
	"cmp"
	"log/slog"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

const (
	// A follower that has not answered for quietTime slows no writer. Nor does it hold the
	// log, unless it is catching up: then a stall may last lostTime before it has to start over.
	quietTime = time.Second
	lostTime  = 10 * time.Second
	// headStart is how long a follower that needs no snapshot may try to catch up unaided.
	headStart = 3 * time.Second

	// Slowed writers still get this many bytes a second, or else a third of the time.
	slowedWriteBytes = 4 << 20
	maxWriterPause   = time.Second
	// Writers pause for one follower no longer than this in all, plus the time to pass the state at slowedWriteBytes.
	minWriterPatience = 30 * time.Second
	// Their patience is back after this long without a pause. The time doubles whenever it has run out.
	patienceRenewal = 10 * time.Minute

	minHeldBytes = 1 << 30
	// Snapshots that name their blocks come often, so a follower that merely restarts would have
	// to be sent the whole backlog. The log is held for it up to this share of the blocks' size.
	absentShare = 8
)

// phase is how far a follower is with catching up.
type phase int

const (
	keepingUp phase = iota
	installing
	replaying
)

// followerProgress is what a leader knows of one follower.
type followerProgress struct {
	phase phase
	heard time.Time
	// needs is the oldest entry that the next append will read. It is 0 if that entry is gone.
	needs uint64
	// commit is the leader's commit index when the last append was sent.
	commit uint64
	sent   time.Time

	// credit is how many bytes writers may add before they are slowed. It counts from slowFrom on.
	credit   int64
	slowFrom time.Time

	paused     time.Duration
	lastPaused time.Time
	givenUp    bool
	giveUps    int
}

// progress follows a leader's calls to its followers. It decides how much
// of the log they need, and how long writers wait for one that is catching up.
//
// A follower is catching up from when it is new, back from silence or sent a snapshot,
// until it votes and has all that is committed. One that merely lags slows nobody.
type progress struct {
	logger *slog.Logger

	mu        sync.Mutex
	followers map[raft.ServerID]*followerProgress
	// A local snapshot writes stateBytes, and an install also sends blockBytes.
	stateBytes, blockBytes int64
	freeBytes              int64
}

func newProgress(logger *slog.Logger) *progress {
	return &progress{logger: logger, followers: map[raft.ServerID]*followerProgress{}, freeBytes: math.MaxInt64}
}

func (p *progress) update(id raft.ServerID, change func(*followerProgress)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.followers[id] == nil {
		p.followers[id] = &followerProgress{}
	}
	change(p.followers[id])
}

func (f *followerProgress) replay(unaided time.Duration) {
	f.phase, f.credit, f.slowFrom = replaying, 0, time.Now().Add(unaided)
}

func (f *followerProgress) hear() {
	now := time.Now()
	if f.phase == keepingUp && now.Sub(f.heard) > quietTime {
		// It was keeping up until it went away, so this is a new effort.
		f.paused, f.givenUp = 0, false
		f.replay(headStart)
	}
	f.heard = now
}

// answered takes any answer of a follower.
func (p *progress) answered(id raft.ServerID) { p.update(id, (*followerProgress).hear) }

// appending takes an append as it sets out. It reports whether the commit index has stood still since the one before.
func (p *progress) appending(id raft.ServerID, previous, commit uint64) (stalled bool) {
	p.update(id, func(f *followerProgress) {
		stalled = f.commit == commit
		f.needs, f.commit, f.sent = max(previous, 1), commit, time.Now()
		if f.phase == installing {
			f.replay(0)
		}
	})
	return stalled
}

// appended takes an append that a follower has accepted. Writers may add half as much, so it gains on them.
func (p *progress) appended(id raft.ServerID, last uint64, bytes int, votes func() bool) {
	p.update(id, func(f *followerProgress) {
		f.hear()
		switch {
		case f.phase == keepingUp:
		case last < f.commit || f.heard.Sub(f.sent) > quietTime: // After a long append, that commit is old news.
			if !f.heard.Before(f.slowFrom) {
				f.credit += int64(bytes / 2)
			}
		case votes():
			f.phase = keepingUp
		default:
			f.credit = int64(bytes) // It must stay close until it is promoted.
		}
	})
}

// installing takes a snapshot as it sets out. Until it is loaded, writers may fill a quarter of the log that can be held.
func (p *progress) installing(id raft.ServerID, index uint64) {
	p.update(id, func(f *followerProgress) {
		if f.phase == keepingUp && time.Since(f.heard) > quietTime {
			f.paused, f.givenUp = 0, false
		}
		f.phase, f.needs, f.credit, f.slowFrom = installing, index, p.heldLimit()/4, time.Time{}
	})
}

// heldLimit is the most log that is kept for followers, beyond what would be kept anyway. It leaves room for a snapshot.
func (p *progress) heldLimit() int64 {
	return min(max(minHeldBytes, 4*(p.stateBytes+p.blockBytes)), p.freeBytes-p.stateBytes)
}

// wrote takes an entry that the leader has committed, and returns how long to wait before the next.
func (p *progress) wrote(entryBytes int, took time.Duration, stateBytes int64) (pause time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stateBytes = stateBytes
	for id, f := range p.followers {
		if f.phase == keepingUp || f.givenUp || f.needs == 0 || time.Since(f.heard) > quietTime || time.Now().Before(f.slowFrom) {
			continue
		}
		if f.credit -= int64(entryBytes); f.credit < 0 {
			pause = min(max(timeToPass(int64(entryBytes)), 2*took), maxWriterPause)
			p.charge(id, f, pause)
		}
	}
	return pause
}

func timeToPass(bytes int64) time.Duration {
	return time.Duration(float64(bytes) / slowedWriteBytes * float64(time.Second))
}

func (p *progress) charge(id raft.ServerID, f *followerProgress, pause time.Duration) {
	if f.paused == 0 {
		p.logger.Info("slowing writers until a member has caught up", "node", id)
	}
	f.paused, f.lastPaused = f.paused+pause, time.Now()
	if f.paused > minWriterPatience+timeToPass(p.stateBytes+p.blockBytes) {
		f.givenUp = true
		f.giveUps++
		p.logger.Warn("a member is too slow to catch up under this load, so writers no longer wait for it; check its disk and network",
			"node", id, "next_try_in", f.renewal())
	}
}

func (f *followerProgress) renewal() time.Duration {
	return patienceRenewal << min(max(f.giveUps-1, 0), 10)
}

// claim is the oldest entry that a follower is waited for with, and how much of the log may be held for it.
type claim struct {
	index      uint64
	limitBytes int64
}

// claims takes the room on the log's disk, and returns the followers' claims in order.
func (p *progress) claims(freeBytes int64) (claims []claim) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.freeBytes = freeBytes
	for _, f := range p.followers {
		switch silence := time.Since(f.heard); {
		case f.needs == 0 || f.givenUp:
		case silence <= quietTime || f.phase != keepingUp && silence <= lostTime:
			claims = append(claims, claim{f.needs, p.heldLimit()})
		case p.blockBytes > 0:
			claims = append(claims, claim{f.needs, min(p.heldLimit(), p.blockBytes/absentShare)})
		}
	}
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Compare(a.index, b.index) })
	return claims
}

func (p *progress) setBlockBytes(bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blockBytes = bytes
}

// deleted takes the end of what compaction has removed. Slowing writers cannot help a follower that needed that.
func (p *progress) deleted(last uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.followers {
		if f.needs <= last {
			f.needs = 0
		}
	}
}

// review forgets those that are no longer members, and renews the writers' patience with the others.
func (p *progress) review(members []raft.Server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.followers, func(id raft.ServerID, _ *followerProgress) bool {
		return !slices.ContainsFunc(members, func(s raft.Server) bool { return s.ID == id })
	})
	for _, f := range p.followers {
		if f.paused > 0 && time.Since(f.lastPaused) > f.renewal() {
			f.paused, f.givenUp = 0, false
		}
	}
}
