package consensus

import (
	"testing"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/hraft"
)

func TestAVoteIsNotGrantedAgainToTheSameAddress(t *testing.T) {
	t.Parallel()
	voter, a, b := newCluster(t)
	a.stop()
	b.stop()
	voter.stop()
	term := uint64(100)
	voter.timeout = patience
	start(voter)
	ask := func(candidate *testNode, lastTerm uint64) bool {
		header := raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax, ID: []byte(hraft.ServerID(candidate.id)), Addr: []byte(a.door.address())}
		var answer raft.RequestVoteResponse
		request := &raft.RequestVoteRequest{RPCHeader: header, Term: term, LastLogTerm: lastTerm}
		must(t, voter.member().admissions.transport.RequestVote(hraft.ServerID(voter.id), raft.ServerAddress(voter.door.address()), request, &answer))
		return answer.Granted
	}
	if first, second := ask(a, term-1), ask(b, 0); !first || second {
		t.Fatalf("granted to the first candidate: %t, and to the next at its address: %t", first, second)
	}
}

func TestANewNodeDoesNotPushOutAMemberThatHasMoved(t *testing.T) {
	t.Parallel()
	a, b, c := newCluster(t)
	leader := leaderOf(t, a, b, c).member()
	// Only the leader knows where the member has gone, since that cannot apply yet.
	must(t, leader.admissions.busy.Acquire(t.Context(), 1))
	c.stop()
	former := c.door
	c.door = newDoor(t)
	start(c)
	eventually(t, "the member has called", func() bool { return leader.Port.Callers()[c.id] == c.door.address() })
	c.stop()
	leader.admissions.busy.Release(1)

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

	must(t, leaderOf(t, copies[:2]...).member().Raft.RemoveServer(hraft.ServerID(c.id), 0, patience).Error())
	awaitVoters(t, copies...)
}
