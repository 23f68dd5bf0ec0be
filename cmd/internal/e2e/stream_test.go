package e2e

import (
	"fmt"
	"testing"
)

func TestStreamReadersOutliveTheLeader(t *testing.T) {
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	conn := dial(t, followers[1].Addr)
	expect(t, conn, "OK", "XGROUP", "CREATE", "s", "g", "$", "MKSTREAM")
	expect(t, conn, "[s]", "COMMAND", "GETKEYS", "XREADGROUP", "GROUP", "streams", "c", "STREAMS", "s", ">")
	read := func(consumer string) string {
		return "XREADGROUP GROUP g " + consumer + " COUNT 1 BLOCK 0 STREAMS s >"
	}
	block(t, leader, 1, read("dead"))
	block(t, leader, 2, "XREAD BLOCK 0 STREAMS s $")
	first, second := block(t, followers[0], 1, read("first")), block(t, followers[1], 1, read("second"))
	follower := block(t, followers[0], 2, "XREAD COUNT 1 BLOCK 0 STREAMS s $")

	leader.Kill()
	expect(t, conn, "1-0", "XADD", "s", "1", "job", "a")
	expect(t, conn, "2-0", "XADD", "s", "2", "job", "b")
	expectReplies(t, follower, "[[s [[1-0 [job a]]]]]")
	expectReplies(t, first, "[[s [[1-0 [job a]]]]]")
	expectReplies(t, second, "[[s [[2-0 [job b]]]]]")
	expect(t, conn, "[2 1-0 2-0 [[first 1] [second 1]]]", "XPENDING", "s", "g")

	// The entry may overtake the close. It is then put back, although NOACK has left nothing pending.
	for id := 3; id < 8; id++ {
		must(t, block(t, followers[0], 1, "XREADGROUP GROUP g gone NOACK BLOCK 0 STREAMS s >").Close())
		expect(t, conn, fmt.Sprint(id, "-0"), "XADD", "s", fmt.Sprint(id), "job", "c")
		waitBlocked(t, followers[0].Addr, 0)
		must(t, pipeline(second, read("second")))
		expectReplies(t, second, fmt.Sprintf("[[s [[%d-0 [job c]]]]]", id))
	}

	must(t, leader.Start())
	waitFullStrength(t, cluster)
}
