package hraft

import (
	"log/slog"
	"testing"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/internal/rafttest"
)

func fullAppend(previous, commit uint64) *raft.AppendEntriesRequest {
	request := &raft.AppendEntriesRequest{PrevLogEntry: previous, LeaderCommitIndex: commit}
	for i := range uint64(maxAppendEntries) {
		request.Entries = append(request.Entries, &raft.Log{Index: previous + 1 + i})
	}
	return request
}

func TestAFollowerThatIsBehindInApplyingHoldsBackOnlyAnswersThatNobodyAwaits(t *testing.T) {
	machine := &pacedMachine{ConfigurationStore: &rafttest.Words{}}
	machine.Apply(&raft.Log{Index: 10})
	short := fullAppend(50, 1000)
	short.Entries = short.Entries[:3]
	for name, request := range map[string]*raft.AppendEntriesRequest{
		"nothing is queued": fullAppend(10, 1000), "not all is committed": fullAppend(50, 81), "it is short": short,
	} {
		if machine.backlog(request) != nil {
			t.Errorf("an answer is held back though %s", name)
		}
	}
	cleared := machine.backlog(fullAppend(50, 82))
	for index := uint64(50); index <= 51; index++ {
		machine.Apply(&raft.Log{Index: index})
		select {
		case <-cleared:
			if index < 51 {
				t.Fatal("the answer goes out before the machine has reached the append")
			}
		default:
			if index == 51 {
				t.Fatal("the answer is not released")
			}
		}
	}
}

func TestAFollowerIsNotMadeToApplyWhileACommitMayWaitForIt(t *testing.T) {
	log := raft.NewInmemStore()
	must(t, log.StoreLog(&raft.Log{Index: 1001}))
	transport := trackedTransport{acceptingFollower{}, newProgress(slog.New(slog.DiscardHandler)), log, func(raft.ServerID) bool { return true }}
	machine := &pacedMachine{ConfigurationStore: &rafttest.Words{}}
	for _, c := range []struct {
		commit uint64
		held   bool
	}{{999, true}, {1000, true}, {1000, false}, {1001, true}, {1001, true}} {
		request := fullAppend(50, c.commit)
		must(t, transport.AppendEntries("follower", "", request, new(raft.AppendEntriesResponse)))
		if held := machine.backlog(request) != nil; held != c.held {
			t.Errorf("at commit %d the answer is held: %v", c.commit, held)
		}
	}
}
