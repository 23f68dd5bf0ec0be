package consensus

import (
	"errors"
	"os"
	"slices"
	"testing"

	"raftlist/node/consensus/internal/rafttest"
	"raftlist/node/store"
)

// copyOfIdle copies the directory of a node to which nothing is being written.
func (n *testNode) copyOfIdle() string {
	path := n.t.TempDir()
	must(n.t, os.CopyFS(path, os.DirFS(n.path)))
	return path
}

func (n *testNode) awaitEarlierCopy() {
	n.t.Helper()
	rafttest.Eventually(n.t, "the node gives up", func() bool { return len(n.fatal) > 0 })
	if err := <-n.fatal; !errors.Is(err, store.ErrEarlierCopy) {
		n.t.Fatal(err)
	}
}

func TestAFollowerKnowsHowFarAnotherHadGot(t *testing.T) {
	t.Parallel()
	keeper, victim, lagging := newCluster(t)
	earlier := victim.copyOfIdle()
	write(t, "second", keeper, victim, lagging)
	reached := victim.module().Raft.LastIndex()
	rafttest.Eventually(t, "the leader has passed that on", func() bool {
		return slices.ContainsFunc(lagging.dir.PeerStamps().Of(victim.id), func(s store.Stamp) bool { return s.Index >= reached })
	})
	lagging.stop()
	write(t, "acknowledged", keeper, victim)
	keeper.stop()
	victim.stop()
	victim.path = earlier
	start(victim, lagging)
	victim.awaitEarlierCopy()
	lagging.awaitLog("no leader")
	start(keeper)
	awaitWord(t, "acknowledged", keeper, lagging)
}

func TestACopyAsksEveryMemberBeforeItTakesPart(t *testing.T) {
	t.Parallel()
	keeper, victim, ignorant := newCluster(t)
	ignorant.stop()
	earlier := victim.copyOfIdle()
	write(t, "acknowledged", keeper, victim)
	keeper.stop()
	victim.stop()
	// With this timeout the keeper never stands, and the copy can wait for it however busy the machine is.
	keeper.timeout, victim.timeout, ignorant.timeout, victim.path = patience, patience, patience, earlier
	start(keeper, ignorant)
	keeper.module()
	ignorant.module()
	start(victim)
	if victim.module(); victim.dir.EarlierCopy() == nil {
		t.Fatal("the copy took part before it had heard the keeper")
	}
	victim.awaitEarlierCopy()
}
