package hraft

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"
)

func TestASuccessWaitsForTheBacklogButNotForEver(t *testing.T) {
	for _, c := range []struct {
		success      bool
		clears, want time.Duration
	}{{true, time.Second, time.Second}, {false, time.Second, 0}, {true, time.Hour, maxBacklogWait}} {
		synctest.Test(t, func(t *testing.T) {
			cleared, answers := make(chan struct{}), make(chan raft.RPCResponse, 1)
			defer time.AfterFunc(c.clears, func() { close(cleared) }).Stop()
			transport := &inbound{ctx: t.Context(), calls: make(chan raft.RPC, 1),
				backlog: func(*raft.AppendEntriesRequest) <-chan struct{} { return cleared }}
			must(t, transport.admit(raft.RPC{Command: &raft.AppendEntriesRequest{}, RespChan: answers}))
			call, began := <-transport.calls, time.Now()
			call.Respond(&raft.AppendEntriesResponse{Success: c.success}, nil)
			if <-answers; time.Since(began) != c.want {
				t.Errorf("%+v: answered after %v", c, time.Since(began))
			}
		})
	}
}

func TestHeartbeatOfANewTermGoesOnlyToTheMainLoop(t *testing.T) {
	d := newDuo(t)
	d.follower.SetHeartbeatHandler(func(raft.RPC) { t.Error("Raft's fast path ran") })
	done := d.send(raft.AppendEntriesRequest{Term: 6})
	call := next(t, d.follower.Consumer())
	call.Respond(nil, errors.New("from the main loop"))
	if err := next(t, done); err == nil || err.Error() != "from the main loop" {
		t.Fatalf("answered with %v", err)
	}
}

func TestKnownLeadersHeartbeatIsAnsweredWhileTheMainLoopIsBusy(t *testing.T) {
	d := newDuo(t)
	for range 5 {
		must(t, next(t, d.send(raft.AppendEntriesRequest{Term: 5})))
	}
	if seen := d.accept(t); !isHeartbeat(seen) {
		t.Fatalf("the main loop saw %+v", seen)
	}
}
