package consensus

import (
	"testing"

	"raftlist/node/consensus/hraft"
	"raftlist/node/consensus/internal/rafttest"
)

func TestANewNodeDoesNotPushOutAMemberThatHasMoved(t *testing.T) {
	t.Parallel()
	a, b, c := newCluster(t)
	leader := leaderOf(t, a, b, c).module()
	// Only the leader knows where the member has gone, since that cannot apply yet.
	must(t, leader.membership.busy.Acquire(t.Context(), 1))
	c.stop()
	former := c.door
	c.door = newDoor(t)
	start(c)
	rafttest.Eventually(t, "the member has called", func() bool { return leader.Port.Addresses.Callers()[c.id] == c.door.address() })
	c.stop()
	leader.membership.busy.Release(1)

	newcomer := newNodes(t, 1)[0]
	newcomer.door, newcomer.peers = former, a.peers
	start(newcomer)
	awaitWord(t, "first", newcomer)
	start(c)
	awaitVoters(t, a, b, c, newcomer)
}

func TestACopyAdmitsNoNewNodeWhileAMemberIsLeftBehind(t *testing.T) {
	t.Parallel()
	a, b, c := newCluster(t)
	a.stop()
	b.stop()
	c.stop()
	copies := newNodes(t, 3)
	copies[0].path, copies[1].path = a.copyOfIdle(), b.copyOfIdle()
	start(copies...)
	write(t, "copied", copies[:2]...)
	copies[2].awaitLog("remove it first")

	must(t, leaderOf(t, copies[:2]...).module().Raft.RemoveServer(hraft.ServerID(c.id), 0, patience).Error())
	awaitVoters(t, copies...)
}
