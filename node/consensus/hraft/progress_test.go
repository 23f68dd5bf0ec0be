package hraft

import (
	"io"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"
)

const (
	mib = 1 << 20
	// A step is the time in which an unslowed leader writes one entry, of a MiB.
	step = 10 * time.Millisecond
)

// race plays a leader under full load and one follower on a fake clock, around the real
// trackedTransport and retainingLog. The leader compacts every 300 entries.
type race struct {
	t         *testing.T
	transport trackedTransport
	log       *retainingLog
	free      int64

	last, snapshot uint64
	writable       time.Time
	paused         time.Duration

	// The follower takes speed entries a step, and installTime for a snapshot.
	speed       float64
	installTime time.Duration
	silent      bool
	stored      uint64
	effort      float64
	loaded      time.Time
	installs    int
	// peak is the most entries that were held past their compaction.
	peak uint64
}

// obligingFollower also takes every snapshot.
type obligingFollower struct{ acceptingFollower }

func (obligingFollower) InstallSnapshot(raft.ServerID, raft.ServerAddress, *raft.InstallSnapshotRequest, *raft.InstallSnapshotResponse, io.Reader) error {
	return nil
}

func (r *race) Bytes(from, to uint64) int64 { return int64(to+1-from) * mib }
func (r *race) FreeBytes() (int64, error)   { return r.free, nil }

func runRace(t *testing.T, speed float64, play func(*race)) {
	synctest.Test(t, func(t *testing.T) {
		r := &race{t: t, speed: speed, installTime: 8 * time.Second, free: 1 << 40}
		r.log = &retainingLog{LogStore: raft.NewInmemStore(), room: r, progress: newProgress(slog.New(slog.DiscardHandler))}
		r.transport = trackedTransport{obligingFollower{}, r.log.progress, r.log, func(raft.ServerID) bool { return true }}
		play(r)
	})
}

var raceEntry = &raft.Log{Data: make([]byte, mib)}

// run returns how long writers were paused.
func (r *race) run(d time.Duration) time.Duration {
	before := r.paused
	for i := range d / step {
		time.Sleep(step)
		r.lead()
		if !r.silent {
			r.follow()
		}
		if i%(releaseInterval/step) == 0 {
			r.log.progress.review([]raft.Server{{ID: "follower"}})
			must(r.t, r.log.release())
		}
		r.peak = max(r.peak, r.held())
	}
	return r.paused - before
}

func (r *race) first() uint64 {
	first, err := r.log.FirstIndex()
	must(r.t, err)
	return first
}

func (r *race) held() uint64 { return max(r.log.unwanted.Load()+1, r.first()) - r.first() }

func (r *race) lead() {
	if time.Now().Before(r.writable) {
		return
	}
	r.last++
	must(r.t, r.log.StoreLog(&raft.Log{Index: r.last}))
	pause := r.log.progress.wrote(mib, step, 0)
	if pause > maxWriterPause {
		r.t.Fatalf("a pause of %v", pause)
	}
	r.paused, r.writable = r.paused+pause, time.Now().Add(step+pause)
	if r.last%300 == 0 {
		r.snapshot = r.last - 32 // The log goes on while a snapshot is written.
		must(r.t, r.log.DeleteRange(r.first(), r.snapshot))
	}
}

func (r *race) follow() {
	send := func(request raft.AppendEntriesRequest) {
		must(r.t, r.transport.AppendEntries("follower", "", &request, new(raft.AppendEntriesResponse)))
	}
	send(raft.AppendEntriesRequest{})
	if time.Now().Before(r.loaded) {
		return
	}
	if max(r.stored, 1) < r.first() {
		must(r.t, r.transport.InstallSnapshot("follower", "", &raft.InstallSnapshotRequest{LastLogIndex: r.snapshot}, nil, nil))
		r.stored, r.loaded = r.snapshot, time.Now().Add(r.installTime)
		r.installs++
		return
	}
	for r.effort = min(r.effort, 1) + r.speed; r.effort >= 1 && r.stored < r.last; r.effort-- {
		send(raft.AppendEntriesRequest{PrevLogEntry: r.stored, Entries: []*raft.Log{raceEntry}, LeaderCommitIndex: r.last})
		r.stored++
	}
}

func (r *race) goAway(d time.Duration) (paused time.Duration) {
	r.silent = true
	defer func() { r.silent = false }()
	return r.run(d)
}

func TestAFollowerNoFasterThanTheWritersCatchesUpWithOneInstall(t *testing.T) {
	for _, speed := range []float64{0.4, 1, 3} {
		runRace(t, speed, func(r *race) {
			r.goAway(8 * time.Second)
			for began := time.Now(); r.stored < r.last; r.run(step) {
				if time.Since(began) > time.Minute {
					t.Fatalf("at speed %v it is at entry %d of %d, after %d installs", speed, r.stored, r.last, r.installs)
				}
			}
			if paused := r.run(5 * time.Second); r.installs != 1 || paused > 0 {
				t.Errorf("at speed %v: %d installs, and pauses of %v afterwards", speed, r.installs, paused)
			}
		})
	}
}

func TestAFollowerThatKeepsUpOrMerelyLagsSlowsNobody(t *testing.T) {
	for _, speed := range []float64{1, 0.9} {
		runRace(t, 1, func(r *race) {
			paused := r.run(time.Second)
			r.speed = speed
			if paused += r.run(time.Minute); paused > 0 || r.installs > 0 {
				t.Errorf("at speed %v: pauses of %v, %d installs", speed, paused, r.installs)
			}
		})
	}
}

func TestAFollowerThatFallsSilentInMidInstallIsLetGo(t *testing.T) {
	runRace(t, 1, func(r *race) {
		r.goAway(8 * time.Second)
		if r.run(7*time.Second) == 0 || r.held() == 0 {
			t.Fatal("nothing was done for the follower")
		}
		r.goAway(quietTime)
		if paused := r.goAway(lostTime); paused > 0 || r.held() > 0 {
			t.Errorf("pauses of %v, and %d entries held", paused, r.held())
		}
	})
}

func TestAHopelessFollowerIsGivenUpAndTriedAgainLater(t *testing.T) {
	runRace(t, 0.01, func(r *race) {
		r.goAway(8 * time.Second)
		if paused := r.run(2 * time.Minute); paused == 0 || paused > minWriterPatience+maxWriterPause {
			t.Errorf("pauses of %v", paused)
		}
		if paused := r.run(patienceRenewal / 2); paused > 0 || r.held() > 0 {
			t.Errorf("pauses of %v go on, and %d entries are held", paused, r.held())
		}
		r.speed = 1
		if r.run(patienceRenewal / 2); r.stored < r.last {
			t.Errorf("once mended it is at entry %d of %d", r.stored, r.last)
		}
	})
}

func TestTheHeldLogStaysWithinItsBoundAndTheDisk(t *testing.T) {
	for free, bound := range map[int64]uint64{1 << 40: minHeldBytes / mib, 400 * mib: 400} {
		runRace(t, 1, func(r *race) {
			r.free = free
			r.run(time.Second)
			r.speed = 0
			if r.run(30 * time.Second); r.peak > bound || r.peak < bound-300 {
				t.Errorf("with %d MiB free, %d MiB were held", free/mib, r.peak)
			}
		})
	}
}

// With large entries one append can take seconds, and the leader is far ahead again by its end.
func TestWritersAreReleasedOnlyByAVoterThatReachesTheCommitQuickly(t *testing.T) {
	for _, c := range []struct {
		round           time.Duration
		votes, released bool
	}{{step, true, true}, {4 * time.Second, true, false}, {step, false, false}} {
		synctest.Test(t, func(t *testing.T) {
			p := newProgress(slog.New(slog.DiscardHandler))
			p.installing("follower", 10)
			p.appending("follower", 10, 20)
			time.Sleep(c.round)
			p.appended("follower", 20, 10*mib, func() bool { return c.votes })
			if released := p.wrote(20*mib, step, 0) == 0; released != c.released {
				t.Errorf("%+v: released is %v", c, released)
			}
		})
	}
}
