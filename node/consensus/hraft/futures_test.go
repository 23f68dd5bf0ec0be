package hraft

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/internal/rafttest"
)

// A goroutine that Await leaves behind fails TestMain.
func TestNothingWaitsForEverForEntriesThatAShutdownLeavesUnapplied(t *testing.T) {
	node := newNodes(t, 1)[0]
	held, release := context.WithCancel(t.Context())
	defer release()
	node.fsm.OnApply = func() { <-held.Done() }
	dir := node.open()
	_, err := Bootstrap(storageOf(dir), raft.Configuration{Servers: []raft.Server{node.server(raft.Voter)}})
	must(t, errors.Join(err, dir.Close()))
	node.start(100 * time.Millisecond)
	rafttest.Eventually(t, "it leads", func() bool {
		return node.raft.State() == raft.Leader && node.raft.CommitIndex() == node.raft.LastIndex()
	})

	// At each of these, a state machine that is stopping has an even chance to go on.
	const rounds = 20
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 3*rounds)
	for range rounds {
		committed := node.raft.CommitIndex()
		applied := node.raft.Append([]byte("word"))
		go func() { ended <- applied() }()
		go func() { ended <- node.raft.AwaitApplied() }()
		go func() { ended <- Await(ctx, func() raft.Future { return node.raft.Barrier(0) }) }()
		rafttest.Eventually(t, "all three commit", func() bool { return node.raft.CommitIndex() >= committed+3 })
	}
	stopped := node.raft.Shutdown()
	release()
	must(t, stopped.Error())
	cancel()
	for range cap(ended) {
		_ = next(t, ended)
	}
}
