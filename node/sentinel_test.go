package node

import (
	"testing"

	"raftlist/node/write/outbox"
)

func TestANodeWhoseCommandsFailBehindALiveLinkCountsAsCutOff(t *testing.T) {
	t.Parallel()
	nodes := wireTrio(t)
	follower := nodes[1]
	server := follower.server
	waitUntil(t, "the node has a quorum", func() bool { return !server.CutOff() })

	release := occupy(t, nodes[0])
	write := follower.send("INCR n")
	waitUntil(t, "the write is under way", func() bool { return !follower.outbox.Idle() })
	for range (outbox.StallTime + 2*outbox.HoldTime) / outbox.TickInterval {
		follower.outbox.Tick()
	}
	expectErrors(t, write)
	waitUntil(t, "the node counts as cut off", server.CutOff)

	release()
	waitUntil(t, "the node is back", func() bool { return !server.CutOff() })
	expectAnswers(t, follower.send("INCR n"))
}
