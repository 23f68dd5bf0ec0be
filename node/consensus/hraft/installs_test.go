package hraft

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/internal/rafttest"
	"raftlist/node/store"
)

const forkTimeout = 100 * time.Millisecond

// disk is what a node holds: a snapshot, if not 0, and the entries from first to last.
type disk struct{ snapshot, first, last uint64 }

// fork is a leader and a follower whose logs agree up to common.
type fork struct {
	common           uint64
	leader, follower disk
	// tailTerm is 2 or 4. The leader's entries past common have term 3, and its last has term 5.
	tailTerm uint64
}

func randomFork(seed uint64) fork {
	random := rand.New(rand.NewPCG(seed, 0))
	between := func(low, high uint64) uint64 { return low + random.Uint64N(high-low+1) }
	near := func(index uint64) uint64 { return index + between(0, 2) - 1 }
	f := fork{common: between(2, 30), tailTerm: 2 * between(1, 2)}
	snapshot := between(f.common-1, 70)
	f.leader = disk{snapshot, between(min(f.common, snapshot), snapshot+1), max(snapshot, f.common+1) + between(0, 1)*between(1, 50)}
	ends := []uint64{between(f.common, 130), between(snapshot, 130), near(snapshot), near(f.leader.last)}
	own := between(0, 1) * between(1, f.common)
	f.follower = disk{own, between(1, own+1), max(f.common, ends[random.IntN(len(ends))])}
	return f
}

func (f fork) history(members raft.Configuration, term, last uint64) []*raft.Log {
	entries := []*raft.Log{{Index: 1, Term: 1, Type: raft.LogConfiguration, Data: raft.EncodeConfiguration(members)}}
	for index := uint64(2); index <= last; index++ {
		entry := &raft.Log{Index: index, Term: term}
		if index <= f.common {
			entry.Term = 1
		} else if term == 3 && index == last {
			entry.Term = 5
		}
		entry.Data = fmt.Appendf(nil, "%d of term %d", index, entry.Term)
		entries = append(entries, entry)
	}
	return entries
}

// stage writes both directories, and returns the words that the follower must come to hold.
func (f fork) stage(t *testing.T, suffrage raft.ServerSuffrage) (leader, follower *testNode, want []string) {
	nodes := newNodes(t, 2)
	dirs := []*store.Dir{nodes[0].open(), nodes[1].open()}
	members := raft.Configuration{Servers: []raft.Server{nodes[0].server(raft.Voter), nodes[1].server(suffrage)}}
	histories := [][]*raft.Log{f.history(members, 3, f.leader.last), f.history(members, f.tailTerm, f.follower.last)}
	_, addresses := raft.NewInmemTransport("")
	for i, held := range []disk{f.leader, f.follower} {
		dir, history := dirs[i], histories[i]
		must(t, dir.Stable().SetUint64([]byte(currentTermKey), 5))
		if held.snapshot > 0 {
			sink, err := dir.Snapshots().Create(raft.SnapshotVersionMax, held.snapshot, history[held.snapshot-1].Term, members, 1, addresses)
			must(t, err)
			must(t, wordsOf(history[:held.snapshot]).Persist(sink))
			must(t, sink.Close())
		}
		must(t, dir.Log().StoreLogs(history[held.first-1:]))
		must(t, dir.Close())
	}
	return nodes[0], nodes[1], append(wordsOf(histories[0]), "last")
}

func wordsOf(history []*raft.Log) (list rafttest.Snapshot) {
	for _, entry := range history[1:] {
		list = append(list, string(entry.Data))
	}
	return list
}

// expectWords allows for a word that was written twice, after an election.
func expectWords(t *testing.T, machine *rafttest.Words, want []string) {
	t.Helper()
	rafttest.Eventually(t, "the follower has the last word", func() bool { return machine.Has("last") })
	if got := slices.Compact(machine.List()); !slices.Equal(got, want) {
		t.Fatalf("the follower has %q, want %q", got, want)
	}
}

func forEachFork(t *testing.T, seeds uint64, test func(*testing.T, fork)) {
	t.Parallel()
	all := map[string]fork{
		"tail to 83, snapshot 64, 40 trailing": {common: 10, leader: disk{64, 25, 64}, follower: disk{0, 1, 83}, tailTerm: 2},
		"leader's log past the tail":           {common: 10, leader: disk{64, 25, 100}, follower: disk{5, 3, 83}, tailTerm: 4},
	}
	for seed := range seeds {
		all[fmt.Sprint("seed ", seed)] = randomFork(seed)
	}
	for name, f := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			t.Logf("%+v", f)
			test(t, f)
		})
	}
}

// The leader can commit nothing without this follower, so it cannot help with a newer snapshot.
func TestAnyConflictingTailIsMendedWithAtMostOneInstall(t *testing.T) {
	forEachFork(t, 24, func(t *testing.T, f fork) {
		leader, follower, want := f.stage(t, raft.Voter)
		var restores atomic.Uint64
		follower.fsm.OnRestore = func() { restores.Add(1) }
		leader.start(forkTimeout)
		follower.start(forkTimeout)
		write(t, "last", leader, follower)
		expectWords(t, &follower.fsm, want)
		if installs := restores.Load() - min(f.follower.snapshot, 1); installs > 1 {
			t.Errorf("%d installs", installs)
		}
		acknowledged := follower.raft.CommitIndex()
		follower.stop()
		dir := follower.open()
		defer func() { must(t, dir.Close()) }()
		if last, _ := dir.Log().LastIndex(); last < acknowledged {
			t.Errorf("after a restart the log ends at %d, though %d was acknowledged", last, acknowledged)
		}
	})
}

// The follower is put together as in the first release, where an install clears the log at once.
func TestLeaderRescuesAFollowerThatClearedItsTail(t *testing.T) {
	forEachFork(t, 8, func(t *testing.T, f fork) {
		leader, follower, want := f.stage(t, raft.Nonvoter)
		dir, machine, port := follower.open(), &follower.fsm, openPort(t, 0, follower.id, follower.listener)
		settings := raftConfig(follower.id, 500*time.Millisecond, follower.logger())
		transport := newBareTransport(port, history{dir.Log(), dir.SnapshotIndex})
		r, err := raft.NewRaft(settings, machine, dir.Log(), dir.Stable(), dir.Snapshots(), transport)
		must(t, err)
		defer func() { must(t, errors.Join(r.Shutdown().Error(), dir.Close())) }()
		port.SetCluster(7)
		leader.start(forkTimeout)
		write(t, "last", leader)
		expectWords(t, machine, want)
	})
}
