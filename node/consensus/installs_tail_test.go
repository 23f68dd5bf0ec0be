package consensus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/hraft"
	"raftlist/node/store"
	"raftlist/transport/peer"
)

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
	var members raft.Configuration
	var founders []store.Member
	for i, n := range nodes {
		n.timeout = 100 * time.Millisecond
		founders = append(founders, store.Member{ID: n.id, Address: n.door.address()})
		members.Servers = append(members.Servers, raft.Server{
			Suffrage: []raft.ServerSuffrage{raft.Voter, suffrage}[i], ID: hraft.ServerID(n.id), Address: raft.ServerAddress(n.door.address()),
		})
	}
	histories := [][]*raft.Log{f.history(members, 3, f.leader.last), f.history(members, f.tailTerm, f.follower.last)}
	_, addresses := raft.NewInmemTransport("")
	for i, held := range []disk{f.leader, f.follower} {
		dir, history := dirs[i], histories[i]
		identity := dir.Identity()
		identity.Cluster, identity.Founders = 7, founders
		must(t, dir.SaveIdentity(identity))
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

func wordsOf(history []*raft.Log) (list wordsSnapshot) {
	for _, entry := range history[1:] {
		list = append(list, string(entry.Data))
	}
	return list
}

// expectWords allows for a word that was written twice, after an election.
func expectWords(t *testing.T, machine *words, want []string) {
	t.Helper()
	eventually(t, "the follower has the last word", func() bool { return machine.has("last") })
	machine.mu.Lock()
	defer machine.mu.Unlock()
	if got := slices.Compact(slices.Clone(machine.list)); !slices.Equal(got, want) {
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
		follower.onRestore = func() { restores.Add(1) }
		start(leader, follower)
		eventually(t, "a write commits", func() bool {
			r := leaderOf(t, leader, follower).member().Raft
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			return await(ctx, func() raft.Future { return r.Apply([]byte("last"), 0) }) == nil
		})
		expectWords(t, follower.fsm, want)
		if installs := restores.Load() - min(f.follower.snapshot, 1); installs > 1 {
			t.Errorf("%d installs", installs)
		}
		acknowledged := follower.member().Raft.CommitIndex()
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
		dir, machine, logger := follower.open(), &words{}, slog.New(slog.NewTextHandler(&follower.log, nil))
		port := peer.Open(follower.door.listen(), peer.Config{Node: follower.id, Address: follower.door.address(), Logger: logger, Version: dir.Version,
			Control: func(context.Context, peer.Caller, json.RawMessage) (json.RawMessage, error) {
				return nil, errors.ErrUnsupported
			}})
		settings := raftConfig(follower.id, heartbeatTimeout, logger)
		transport := peer.NewTransport(port, peer.Holdings{Log: dir.Log(), SnapshotIndex: dir.SnapshotIndex}, settings.Logger)
		r, err := raft.NewRaft(settings, machine, dir.Log(), dir.Stable(), dir.Snapshots(), transport)
		must(t, err)
		defer func() { must(t, errors.Join(r.Shutdown().Error(), dir.Close())) }()
		port.SetCluster(7)
		start(leader)
		write(t, "last", leader)
		expectWords(t, machine, want)
	})
}
