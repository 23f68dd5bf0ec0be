package consensus

import (
	"fmt"
	"sync/atomic"
	"testing"

	"raftlist/node/consensus/internal/rafttest"
)

// compactKeeping takes a snapshot that leaves so many entries behind it.
func (n *testNode) compactKeeping(entries uint64) {
	r := n.module().Raft
	settings := r.ReloadableConfig()
	settings.TrailingLogs = entries
	must(n.t, r.ReloadConfig(settings))
	must(n.t, r.Snapshot().Error())
}

func (n *testNode) firstIndex() uint64 {
	first, err := n.dir.Log().FirstIndex()
	must(n.t, err)
	return first
}

// joinerInMidInstall replaces a node, and has the others take two more snapshots while it loads the first.
func joinerInMidInstall(t *testing.T) (a, b, joiner *testNode, installs *atomic.Int32, release func()) {
	a, b, joiner = newCluster(t)
	a.compactKeeping(1)
	b.compactKeeping(1)
	// A leader keeps its log for a follower that lags, and the joiner would then need no snapshot.
	rafttest.Eventually(t, "the first entry is gone", func() bool { return min(a.firstIndex(), b.firstIndex()) > 1 })
	joiner.wipe()
	entered, release := stallRestore(t, joiner)
	installs, stall := new(atomic.Int32), joiner.onRestore
	joiner.onRestore = func() { installs.Add(1); stall() }
	start(joiner)
	<-entered
	joiner.awaitLog("catching up")
	for round := range 2 {
		for i := range 3 {
			write(t, fmt.Sprint("word ", round, i), leaderOf(t, a, b))
		}
		awaitWord(t, fmt.Sprint("word ", round, 2), a, b)
		a.compactKeeping(1)
		b.compactKeeping(1)
	}
	return a, b, joiner, installs, release
}

func TestTheLogIsKeptForAJoinerUntilItHasCaughtUp(t *testing.T) {
	t.Parallel()
	a, b, joiner, installs, release := joinerInMidInstall(t)
	leader := leaderOf(t, a, b)
	release()
	awaitVoters(t, a, b, joiner)
	awaitWord(t, "word 1 2", joiner)
	if n := installs.Load(); n != 1 {
		t.Errorf("the joiner installed %d snapshots", n)
	}
	rafttest.Eventually(t, "the leader lets go of the log", func() bool { return leader.firstIndex()+1 >= leader.dir.SnapshotIndex() })
}

func TestAJoinerCatchesUpAcrossAChangeOfLeader(t *testing.T) {
	t.Parallel()
	a, b, joiner, installs, release := joinerInMidInstall(t)
	leader := leaderOf(t, a, b)
	must(t, leader.module().HandOver(t.Context()))
	leader.stop()
	start(leader)
	release()
	awaitVoters(t, a, b, joiner)
	awaitWord(t, "word 1 2", joiner)
	if n := installs.Load(); n > 2 {
		t.Errorf("the joiner installed %d snapshots, more than one from each leader", n)
	}
}
