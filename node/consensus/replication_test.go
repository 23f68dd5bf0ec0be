package consensus

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/hraft"
	"raftlist/node/consensus/internal/rafttest"
)

func TestViewFollowsAnElection(t *testing.T) {
	t.Parallel()
	a, b, c := newCluster(t)
	before := b.module().View()
	a.stop()
	if view := a.running.View(); view.Leading || view.Leader != 0 {
		t.Fatalf("a closed member shows %+v", view)
	}
	for view := before; view.Leader == 0 || view.Leader == a.id; view = b.module().View() {
		select {
		case <-view.Changed:
		case <-time.After(patience):
			t.Fatalf("no change after %+v", view)
		}
	}
	rafttest.Eventually(t, "the views agree", func() bool {
		leader, view := leaderOf(t, b, c), b.module().View()
		return view.Leader == leader.id && view.LeaderAddress == leader.door.address() &&
			view.Term > before.Term && view.Term == leader.module().Raft.CurrentTerm() && view.Leading == (leader == b)
	})
}

func TestLeaderOutlastsItsOnlyFollowersSlowInstall(t *testing.T) {
	a, b, slow := newCluster(t)
	slow.stop()
	write(t, "second", a, b)
	write(t, "third", a, b)
	a.compact()
	b.compact()
	entered, release := stallRestore(t, slow)
	start(slow)
	<-entered
	leader := leaderOf(t, a, b)
	view := leader.module().View()
	if leader == a {
		b.stop()
	} else {
		a.stop()
	}
	select {
	case <-view.Changed:
		t.Fatal("the leader stepped down")
	case <-time.After(3 * heartbeatTimeout):
	}
	release()
	write(t, "fourth", leader, slow)
}

func TestFollowerWithALongConflictingTailCatchesUp(t *testing.T) {
	t.Parallel()
	a, b, stale := newCluster(t)
	stale.stop()
	dir := stale.open()
	last, err := dir.Log().LastIndex()
	must(t, err)
	var newest raft.Log
	must(t, dir.Log().GetLog(last, &newest))
	var tail []*raft.Log
	for i := range uint64(30) {
		tail = append(tail, &raft.Log{Index: last + 1 + i, Term: newest.Term, Data: []byte("uncommitted")})
	}
	must(t, dir.Log().StoreLogs(tail))
	must(t, dir.Close())

	a.stop()
	start(a)
	write(t, "second", a, b)
	a.compact()
	b.compact()
	// The leader is still retrying an append from before, which would mend the tail without a snapshot.
	a.stop()
	b.stop()
	start(a, b)
	leaderOf(t, a, b)
	start(stale)
	awaitWord(t, "second", stale)
	write(t, "third", a, b, stale)
	if stale.fsm.Has("uncommitted") {
		t.Fatal("applied an entry that was never committed")
	}
}

// A second install would clear an entry that the follower has on disk and goes on claiming in elections.
func TestALostReplyAfterAnInstallCausesNoSecondInstall(t *testing.T) {
	t.Parallel()
	leader, other, follower := newCluster(t)
	follower.stop()
	write(t, "second", leader, other)
	write(t, "third", leader, other)
	leader.compact()
	other.compact()
	start(follower)
	awaitWord(t, "third", follower)
	installed := follower.module().Raft.LastContact()
	rafttest.Eventually(t, "the leader goes on after the install", func() bool {
		return follower.module().Raft.LastContact().Sub(installed) > 2*hraft.CommitTimeout
	})
	follower.stop()

	// The follower synced the entry after its snapshot, and died before it replied.
	last := leader.module().Raft.LastIndex()
	write(t, "acknowledged", leader, other)
	var entry raft.Log
	must(t, leader.dir.Log().GetLog(last+1, &entry))
	dir := follower.open()
	must(t, dir.Log().StoreLog(&entry))
	must(t, dir.Close())

	var restores atomic.Int32
	follower.onRestore = func() { restores.Add(1) }
	start(follower)
	awaitWord(t, "acknowledged", follower)
	if n := restores.Load(); n != 1 {
		t.Fatalf("the follower restored %d snapshots, want only its own at start", n)
	}
}
