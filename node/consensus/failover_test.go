package consensus

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"raftlist/node/consensus/hraft"
	"raftlist/node/consensus/internal/rafttest"
)

// newUntimedCluster returns nodes whose timers cannot elect anyone within a test's patience.
func newUntimedCluster(t *testing.T, count int) (leader *testNode, followers []*testNode) {
	nodes := newNodes(t, count)
	for _, n := range nodes {
		n.timeout = time.Hour
	}
	start(nodes...)
	write(t, "first", nodes...)
	leader = leaderOf(t, nodes...)
	return leader, except(nodes, leader)
}

func except(nodes []*testNode, one *testNode) []*testNode {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *testNode) bool { return n == one })
}

func TestADeadLeaderIsReplacedWithoutATimer(t *testing.T) {
	for _, count := range []int{3, 5} {
		t.Run(fmt.Sprint(count, " nodes"), func(t *testing.T) {
			leader, rest := newUntimedCluster(t, count)
			for len(rest) > count/2 {
				leader.stop()
				write(t, fmt.Sprint(len(rest), " left"), rest...)
				successor := leaderOf(t, rest...)
				if lost := successor.module().LostLeader(successor.module().View().Term); lost != leader.id {
					t.Fatalf("the new leader replaced %x, want %x", lost, leader.id)
				}
				leader, rest = successor, except(rest, successor)
			}
		})
	}
}

func TestABetterCandidateThatDoesNotStandLosesItsTurn(t *testing.T) {
	leader, followers := newUntimedCluster(t, 3)
	if followers[0].id < followers[1].id {
		slices.Reverse(followers)
	}
	// Once restarted it knows of no leader, and so has none to replace.
	followers[0].stop()
	leader.stop()
	start(followers[0])
	write(t, "second", followers...)
}

func TestOneVoterAloneCannotGiveUpOnTheLeader(t *testing.T) {
	leader, followers := newUntimedCluster(t, 3)
	// The leader turns callers away, but its own calls still arrive.
	must(t, leader.door.listen().Close())
	doubter := followers[0].module()
	view := doubter.View()
	r := leadership{view.Leader, view.LeaderAddress, view.Term}
	if doubter.failover.lost(t.Context(), r) {
		t.Error("a follower has lost a leader that it hears from")
	}
	if _, confirmed := doubter.failover.pollVoters(t.Context(), r); confirmed {
		t.Error("a follower that hears from the leader confirmed its loss")
	}
}

func TestCandidatesRankByTermThenIndexThenID(t *testing.T) {
	at := func(node, term, index uint64) candidate {
		return candidate{node, pollReply{Log: hraft.Position{Term: term, Index: index}}}
	}
	ascending := []candidate{at(4, 1, 9), at(3, 2, 5), at(1, 2, 6), at(2, 2, 6)}
	for i := range len(ascending) - 1 {
		if compareCandidates(ascending[i], ascending[i+1]) >= 0 {
			t.Errorf("%+v does not rank below %+v", ascending[i], ascending[i+1])
		}
	}
}

func TestALogsEndIsKnownAfterASnapshotAndARestart(t *testing.T) {
	leader, followers := newUntimedCluster(t, 3)
	want := hraft.Position{Term: leader.module().View().Term, Index: leader.module().Raft.LastIndex()}
	n := followers[0]
	before := n.module().Raft.LastPosition()
	n.compact()
	n.stop()
	start(n)
	if after := n.module().Raft.LastPosition(); before != want || after != want {
		t.Fatalf("the log ends at %+v, and then at %+v; want %+v", before, after, want)
	}
}

func TestHandOverPassesOverADeadVoterWithACompleteLog(t *testing.T) {
	for dead := range 2 {
		leader, followers := newUntimedCluster(t, 3)
		followers[dead].stop()
		must(t, leader.module().HandOver(t.Context()))
		successor := followers[1-dead]
		rafttest.Eventually(t, "the living voter leads", func() bool { return successor.module().View().Leading })
	}
}
