package node

import (
	"log/slog"
	"testing"

	"raftlist/node/outbox"
	"raftlist/transport/resp"
)

func TestANodeWhoseCommandsFailBehindALiveLinkCountsAsCutOff(t *testing.T) {
	t.Parallel()
	nodes := wireTrio(t)
	follower := nodes[1]
	server := resp.NewServer(follower, slog.New(slog.DiscardHandler))
	go announce(t.Context(), server, follower.raft, follower.replica)

	release := occupy(t, nodes[0])
	write := follower.send("INCR n")
	waitUntil(t, "the write is under way", func() bool { return !follower.replica.outbox.Idle() })
	for range (outbox.StallTime + 2*outbox.HoldTime) / outbox.TickInterval {
		follower.replica.outbox.Tick()
	}
	expectErrors(t, write)
	waitUntil(t, "the node counts as cut off", server.CutOff)

	release()
	waitUntil(t, "the node is back", func() bool { return !server.CutOff() })
	expectAnswers(t, follower.send("INCR n"))
}
