package e2e

import (
	"fmt"
	"testing"
	"time"

	"raftlist/cmd/internal/faults"
)

func TestQueuesThroughFaults(t *testing.T) {
	together(t, map[string]func(*testing.T){
		"a lease outlives its consumer and the leader": leaseThroughFailover,
		"a poison job becomes one dead letter":         poisonJob,
		"a tied lease ends only with its own node":     tiedToNode,
		"a clock step moves no lease":                  leasesThroughClockSteps,
		"a take for a client that left is not counted": takeForNobody,
		"a take that was given up on is not counted":   takeGivenUpOn,
		"a cluster without timers writes nothing":      idleQueues,
	})
}

func leaseThroughFailover(t *testing.T) {
	c := startTrio(t, faults.Options{})
	dying, live := dial(t, c.follower.Addr), dial(t, c.other.Addr)
	expectLine(t, live, "1", "RPUSH q job")
	taken := time.Now()
	take(t, dying, "q job 1", "1 q LEASE 2000")
	must(t, dying.Close())
	c.leader.Kill()
	must(t, c.other.WaitReady(patient(t)))
	take(t, live, "q job 2", "1 q BLOCK 0")
	expectNotEarly(t, taken, 2*time.Second)
}

func poisonJob(t *testing.T) {
	c := startTrio(t, faults.Options{})
	conn := dial(t, c.other.Addr)
	expectLine(t, conn, "OK", "Q.POLICY SET q max-deliveries 3 lease 200")
	expectLine(t, conn, "2", "RPUSH q poison good")
	for delivery := 1; delivery <= 3; delivery++ {
		worker := dial(t, c.follower.Addr)
		take(t, worker, fmt.Sprint("q poison ", delivery), "1 q")
		must(t, worker.Close())
		if delivery == 2 {
			c.leader.Kill()
			must(t, c.other.WaitReady(patient(t)))
		}
		waitQueue(t, conn, "q", "leased 0")
	}
	expectLine(t, conn, "[poison]", "LRANGE q:dead 0 -1")
	expect(t, conn, "1", "Q.ACK", "q", take(t, conn, "q good 1", "1 q COUNT 2 LEASE "+anHour))
	expectLine(t, conn, "[poison]", "LMOVEM q:dead q LEFT RIGHT COUNT 100 BULK")
	take(t, conn, "q poison 1", "1 q LEASE "+anHour)
	c.recover(t)
}

func tiedToNode(t *testing.T) {
	c := startTrio(t, faults.Options{})
	survivor, conn := dial(t, c.follower.Addr), dial(t, c.other.Addr)
	expectLine(t, conn, "2", "RPUSH q kept lost")
	kept := take(t, survivor, "q kept 1", "1 q TIED LEASE "+anHour)
	take(t, dial(t, c.leader.Addr), "q lost 1", "1 q TIED LEASE "+anHour)
	c.leader.Kill()
	must(t, c.other.WaitReady(patient(t)))
	take(t, conn, "q lost 2", "1 q BLOCK 0")
	expectLine(t, conn, "[]", "Q.TAKE 1 q BLOCK 1200")
	expect(t, survivor, "1", "Q.ACK", "q", kept)
}

func leasesThroughClockSteps(t *testing.T) {
	c := startTrio(t, faults.Options{Clocks: true})
	conn := dial(t, c.follower.Addr)
	for _, offset := range []time.Duration{time.Hour, -time.Hour} {
		expectLine(t, conn, "1", "RPUSH q job")
		taken := time.Now()
		take(t, conn, "q job 1", "1 q LEASE 1000")
		must(t, c.SetClock(c.leader, offset))
		expectClock(t, conn, offset)
		// A lease that followed the clock back would outlast the connection's deadline.
		receipt := take(t, conn, "q job 2", "1 q BLOCK 0")
		expectNotEarly(t, taken, time.Second)
		expect(t, conn, "1", "Q.ACK", "q", receipt)
	}
}

func takeForNobody(t *testing.T) {
	c := startTrio(t, faults.Options{})
	gone, conn := dial(t, c.follower.Addr), dial(t, c.leader.Addr)
	expectLine(t, conn, "1", "RPUSH q job")
	expectLine(t, gone, "1", "LLEN q")
	// The client leaves while its take is on the way to the leader.
	c.Delay(60*time.Millisecond, 0)
	must(t, pipeline(gone, "Q.TAKE 1 q BLOCK 0 LEASE "+anHour))
	must(t, gone.Close())
	waitQueue(t, conn, "q", "ready 1", "total-taken 1")
	take(t, conn, "q job 1", "1 q")
}

func takeGivenUpOn(t *testing.T) {
	c := startTrio(t, faults.Options{})
	worker, conn := dial(t, c.follower.Addr), dial(t, c.leader.Addr)
	expectLine(t, conn, "1", "RPUSH q job")
	expectLine(t, worker, "1", "LLEN q")
	c.Cut(c.leader, c.follower)
	must(t, pipeline(worker, "Q.TAKE 1 q LEASE "+anHour))
	waitQueue(t, conn, "q", "leased 1")
	expectNoMajority(t, worker)
	c.HealNetwork()
	take(t, conn, "q job 1", "1 q BLOCK 0")
}

func idleQueues(t *testing.T) {
	c := startTrio(t, faults.Options{})
	conn := dial(t, c.leader.Addr)
	expectLine(t, conn, "OK", "Q.POLICY SET * dedup-window 1 reclaim-after 100")
	expectLine(t, conn, "1", "Q.PUSH q a DEDUP id DELAY 20")
	receipt := take(t, conn, "q a 1", "1 q BLOCK 0 LEASE "+anHour)
	expect(t, conn, "1", "Q.NACK", "q", receipt)
	waitSameState(t, c.Nodes...)
	before := statusOf(t, c.leader).AppliedIndex
	// Only time shows that nothing happens. With a timer running there would be an entry every second.
	time.Sleep(2500 * time.Millisecond)
	if after := statusOf(t, c.leader).AppliedIndex; after != before {
		t.Errorf("the log grew from %d to %d", before, after)
	}
}

func TestQueuesSurviveASnapshotAndARestart(t *testing.T) {
	t.Parallel()
	c := startTrio(t, faults.Options{})
	conn := dial(t, c.leader.Addr)
	// A snapshot comes at 64 MiB of log. The queues are made just before, so that their timers still run at the restart.
	fillLog(t, conn, 60)
	if hasSnapshot(c.leader) == nil {
		t.Fatal("the snapshot came before the queues")
	}
	started := time.Now()
	must(t, pipeline(conn, "Q.POLICY SET doing:* reclaim-after 4000", "Q.POLICY SET q max-deliveries 7",
		"Q.PUSH q kept DEDUP id", "Q.PUSH q far DELAY "+anHour, "Q.PUSH delayed d DELAY 4000",
		"RPUSH leased l", "RPUSH moved m", "LMOVE moved doing:1 LEFT LEFT"))
	expectReplies(t, conn, "OK", "OK", "1", "1", "1", "1", "1", "m")
	kept := take(t, conn, "q kept 1", "1 q LEASE "+anHour)
	take(t, conn, "leased l 1", "1 leased LEASE 4000")
	fillLog(t, conn, 8)
	for _, node := range c.Nodes {
		eventually(t, func() error { return hasSnapshot(node) })
	}
	killAll(c.Nodes...)
	c.recover(t)

	conn = dial(t, c.follower.Addr)
	expectLine(t, conn, "0", "Q.PUSH q kept DEDUP id")
	expectLine(t, conn, "[doing:* [reclaim-after 4000] q [max-deliveries 7]]", "Q.POLICY LIST")
	waitQueue(t, conn, "q", "ready 0", "leased 1", "delayed 1", "total-taken 1", "total-duplicates 1")
	expect(t, conn, "1", "Q.ACK", "q", kept)
	eventually(t, func() error {
		reply, err := conn.Do("EXISTS", "delayed", "leased", "moved")
		if err == nil && reply.Int == 0 {
			return fmt.Errorf("no deadline has passed after %v", time.Since(started))
		}
		return err
	})
	expectNotEarly(t, started, 4*time.Second)
	take(t, conn, "delayed d 1", "1 delayed BLOCK 0")
	take(t, conn, "leased l 2", "1 leased BLOCK 0")
	take(t, conn, "moved m 2", "1 moved BLOCK 0")
	expectLine(t, conn, "0", "LLEN doing:1")
}
