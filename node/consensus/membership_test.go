package consensus

import (
	"errors"
	"sync"
	"testing"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/hraft"
	"raftlist/node/consensus/internal/rafttest"
)

func TestWipedNodeCannotElectALaggingOne(t *testing.T) {
	t.Parallel()
	keeper, wiped, lagging := newCluster(t)
	lagging.stop()
	write(t, "acknowledged", keeper, wiped)
	keeper.stop()
	wiped.wipe()
	start(wiped, lagging)
	lagging.awaitLog("no leader")
	if view := lagging.module().View(); view.Leader != 0 {
		t.Fatalf("elected a leader without the write: %+v", view)
	}
	start(keeper)
	awaitVoters(t, keeper, wiped, lagging)
	awaitWord(t, "acknowledged", keeper, wiped, lagging)
}

// stallRestore makes a node's snapshot installs hang until release is called.
func stallRestore(t *testing.T, n *testNode) (entered <-chan struct{}, release func()) {
	in, out := make(chan struct{}), make(chan struct{})
	enter := sync.OnceFunc(func() { close(in) })
	n.onRestore = func() { enter(); <-out }
	release = sync.OnceFunc(func() { close(out) })
	t.Cleanup(release)
	return in, release
}

func TestJoiningSurvivesRestartsAndVotesOnlyOnceCaughtUp(t *testing.T) {
	t.Parallel()
	a, b, joiner := newCluster(t)
	a.compact()
	b.compact()
	joiner.wipe()
	entered, release := stallRestore(t, joiner)
	start(joiner)
	<-entered
	joiner.awaitLog("catching up")
	a.stop()
	start(a)
	write(t, "second", a, b)
	if member, _ := lookUp(a.module().Raft, hraft.ServerID(joiner.id), ""); member == nil || member.Suffrage != raft.Nonvoter {
		t.Fatalf("before catching up the node is %+v", member)
	}
	release()
	joiner.stop()
	start(joiner)
	awaitVoters(t, a, b, joiner)
	awaitWord(t, "second", joiner)
}

func TestRemovedNodeStaysOut(t *testing.T) {
	for name, rejoined := range map[string]bool{"founding member": false, "later member": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, b, removed := newCluster(t)
			if rejoined {
				removed.wipe()
				start(removed)
				awaitVoters(t, a, b, removed)
			}
			removed.stop()
			rafttest.Eventually(t, "the node is removed", func() bool {
				return leaderOf(t, a, b).module().Raft.RemoveServer(hraft.ServerID(removed.id), 0, patience).Error() == nil
			})
			start(removed)
			rafttest.Eventually(t, "the node gives up", func() bool { return len(removed.fatal) > 0 })
			if err := <-removed.fatal; !errors.Is(err, ErrRemoved) {
				t.Fatal(err)
			}
			removed.stop()
			start(removed)
			if <-removed.started; !errors.Is(removed.err, ErrRemoved) {
				t.Fatalf("started again with %v", removed.err)
			}
			awaitVoters(t, a, b)
		})
	}
}

func TestMemberMovesToAnotherAddress(t *testing.T) {
	t.Parallel()
	a, b, mover := newCluster(t)
	mover.stop()
	mover.door = newDoor(t)
	mover.peers = []string{a.door.address(), b.door.address(), mover.door.address()}
	start(mover)
	awaitVoters(t, a, b, mover)
	write(t, "second", a, b, mover)
}
