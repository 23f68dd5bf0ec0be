package e2e

import (
	"strconv"
	"testing"
	"time"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/respclient"
)

// Nodes with a faulty clock or disk start as this test binary.
func init() { faults.RunIfChild() }

func expectClock(t *testing.T, conn *respclient.Conn, offset time.Duration) {
	t.Helper()
	reply, err := conn.Do("TIME")
	must(t, err)
	seconds, err := strconv.ParseInt(reply.Strings()[0], 10, 64)
	must(t, err)
	if got := time.Until(time.Unix(seconds, 0)); (got - offset).Abs() > patience {
		t.Fatalf("TIME is off by %v, want %v", got, offset)
	}
}

func TestAClockStepMovesOnlyTimeAndExpiry(t *testing.T) {
	t.Parallel()
	const step = 24 * time.Hour
	c := startTrio(t, faults.Options{Clocks: true})
	conn := dial(t, c.follower.Addr)
	expect(t, conn, "OK", "SET", "session", "x", "EX", "3600")
	expect(t, conn, "1", "RPUSH", "q", "e")
	waiter := block(t, c.leader, 1, "BLPOP later 3600")

	must(t, c.SetClock(c.follower, step))
	expectClock(t, conn, 0)
	expect(t, conn, "x", "GET", "session")

	must(t, c.SetClock(c.leader, step))
	expectClock(t, conn, step)
	expect(t, conn, "(nil)", "GET", "session")

	must(t, c.SetClock(c.leader, -step))
	expect(t, conn, "(nil)", "GET", "session")
	expect(t, conn, "(nil)", "BLPOP", "never", "0.01")
	expect(t, conn, "1", "RPUSH", "later", "y")
	expectReplies(t, waiter, "[later y]")

	c.leader.Kill()
	c.recover(t)
	expect(t, conn, "(nil)", "GET", "session")
	expect(t, conn, "[e]", "LRANGE", "q", "0", "-1")
}
