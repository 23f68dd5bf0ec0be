package peer

import (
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
			transport := &Transport{port: &Port{ctx: t.Context()}, calls: make(chan raft.RPC, 1),
				held: Holdings{Backlog: func(*raft.AppendEntriesRequest) <-chan struct{} { return cleared }}}
			must(t, transport.admit(raft.RPC{Command: &raft.AppendEntriesRequest{}, RespChan: answers}))
			call, began := <-transport.calls, time.Now()
			call.Respond(&raft.AppendEntriesResponse{Success: c.success}, nil)
			if <-answers; time.Since(began) != c.want {
				t.Errorf("%+v: answered after %v", c, time.Since(began))
			}
		})
	}
}
