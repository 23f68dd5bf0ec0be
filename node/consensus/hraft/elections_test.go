package hraft

import (
	"errors"
	"testing"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/internal/rafttest"
)

func TestAnElectionIsDecidedOnAfterEarlierCallsHaveFinished(t *testing.T) {
	d := newDuo(t)
	instance := &Instance{inbound: d.follower.inbound}
	for _, holds := range []bool{false, true} {
		// The main loop is at work on a call, and changes what the decision rests on.
		verdict, stood := !holds, make(chan bool, 1)
		go func() { stood <- instance.StandForElection(func() bool { return verdict }) }()
		verdict = holds
		if first, ok := next(t, d.follower.Consumer()).Command.(*raft.AppendEntriesRequest); !ok || first.Term != 0 {
			t.Fatalf("the first call is not one that Raft ignores: %+v", first)
		}
		if holds {
			if _, ok := next(t, d.follower.Consumer()).Command.(*raft.TimeoutNowRequest); !ok {
				t.Fatal("Raft was not told to stand")
			}
		}
		if next(t, stood) != holds {
			t.Fatalf("stood is not %v", holds)
		}
	}
}

func TestAVoteIsNotGrantedAgainToTheSameAddress(t *testing.T) {
	t.Parallel()
	nodes := newNodes(t, 3)
	voter, a, b := nodes[0], nodes[1], nodes[2]
	dir := voter.open()
	_, err := Bootstrap(storageOf(dir), raft.Configuration{Servers: []raft.Server{voter.server(raft.Voter), a.server(raft.Voter), b.server(raft.Voter)}})
	must(t, errors.Join(err, dir.Close()))
	term := uint64(100)
	voter.start(rafttest.Patience)
	ask := func(candidate *testNode, lastTerm uint64) bool {
		header := raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax, ID: []byte(ServerID(candidate.id)), Addr: []byte(a.address())}
		var answer raft.RequestVoteResponse
		request := &raft.RequestVoteRequest{RPCHeader: header, Term: term, LastLogTerm: lastTerm}
		must(t, voter.raft.outbound.RequestVote(ServerID(voter.id), voter.address(), request, &answer))
		return answer.Granted
	}
	if first, second := ask(a, term-1), ask(b, 0); !first || second {
		t.Fatalf("granted to the first candidate: %t, and to the next at its address: %t", first, second)
	}
}
