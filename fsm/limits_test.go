package fsm_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/pubsub"
)

const errReplyTooLarge = "ERR the reply would be larger than 512 MiB; ask for less at a time"

func words(line string) entry.Command { return entry.Command{Args: bytes.Fields([]byte(line))} }

func single(line string) entry.Op { return entry.Op{Commands: []entry.Command{words(line)}} }

// runOps applies one connection's ops in an entry of their own.
func runOps(t *testing.T, m *fsm.Machine, conn uint64, ops ...entry.Op) entry.RunOutcome {
	run := entry.Run{Conn: conn}
	for _, op := range ops {
		run.Ops = run.Ops.Append(op)
	}
	batch := entry.Batch{ID: entry.BatchID{Node: 1, Boot: 1, Seq: m.Index() + 1}, Runs: []entry.Run{run}}
	return applyEncoded(t, m, entry.Encode(entry.Newest, m.Now(), nil, [][]byte{batch.Encode()}), true)[0].Runs[0]
}

func expectReply(t *testing.T, got entry.RunOutcome, part string) {
	t.Helper()
	if !bytes.Contains(got.Replies, []byte(part)) {
		t.Fatalf("got %.200q, want %q in it", got.Replies, part)
	}
}

func distinctKeys(count int, after string) string {
	var line strings.Builder
	for i := range count {
		fmt.Fprintf(&line, " k%d%s", i, after)
	}
	return line.String()
}

func TestSlowPipelinesTakeTurns(t *testing.T) {
	m := threeMembers()
	runOps(t, m, 1, single("RPUSH q"+strings.Repeat(" x", 300_000)), single("MSET"+distinctKeys(30_000, " v")))
	for _, line := range []string{"LPOS q y", "LREM q 1 y", "LINSERT q BEFORE y z", "KEYS nothing*"} {
		if done := runOps(t, m, 1, slices.Repeat([]entry.Op{single(line)}, 100)...).Done; done != 2 {
			t.Errorf("%d of %s ran in one turn, want 2", done, line)
		}
	}
}

func TestATransactionsWorkIsBounded(t *testing.T) {
	m := threeMembers()
	runOps(t, m, 1, single("SET "+strings.Repeat("k", 16<<20)+" v"))
	op := entry.Op{Transaction: true, Commands: slices.Repeat([]entry.Command{words("SCAN 0 TYPE list")}, 2000)}
	expectReply(t, runOps(t, m, 1, op), "-EXECABORT Transaction discarded because of: ERR too much work")
	runOps(t, m, 1, single(fsm.SetLimitFactor+" 2"))
	expectReply(t, runOps(t, m, 1, op), "*2000\r\n")
}

func TestWaitersAndWatchesAreBounded(t *testing.T) {
	m := threeMembers()
	expectReply(t, runOps(t, m, 0, single("BLPOP"+distinctKeys(4097, "")+" 0")), "at most 4096 keys")
	long := strings.Repeat("k", 15<<20)
	for conn := range uint64(8) {
		if !runOps(t, m, conn, single("BLPOP "+long+" 0")).Parked {
			t.Fatalf("waiter %d was refused", conn)
		}
	}
	expectReply(t, runOps(t, m, 8, single("BLPOP "+long+" 0")), "already hold 256 MiB")
	expectReply(t, runOps(t, m, 9, single("WATCH"+distinctKeys(100_000, ""))), "too many watched keys")
}

func TestManySmallKeysCannotOvershootTheMemoryLimit(t *testing.T) {
	m := threeMembers()
	runOps(t, m, 1, single(fsm.SetMaxMemory+" 100000"))
	expectReply(t, runOps(t, m, 1, single("MSET"+distinctKeys(1000, " v"))), "OOM")
}

func TestATransactionOfManyMembersIsRefusedWhole(t *testing.T) {
	for _, add := range []string{"SADD s" + distinctKeys(2000, ""), "HSET h" + distinctKeys(2000, " v"), "ZADD z 1" + distinctKeys(2000, " 1") + " last"} {
		m := threeMembers()
		runOps(t, m, 1, single(fsm.SetMaxMemory+" 100000"))
		expectReply(t, runOps(t, m, 1, entry.Op{Transaction: true, Commands: []entry.Command{words("SET k v"), words(add)}}), "EXECABORT")
	}
}

func TestSlowPatternsMakePublishersTakeTurns(t *testing.T) {
	m := threeMembers()
	runOps(t, m, 2, single(pubsub.AddPatterns+" *"+strings.Repeat("a", 500)+"b"))
	publish := single("PUBLISH " + strings.Repeat("a", 4000) + " message")
	if done := runOps(t, m, 1, slices.Repeat([]entry.Op{publish}, 20)...).Done; done != 1 {
		t.Fatalf("%d ran in one turn", done)
	}
}

func TestSlowPatternsMakeSearchesTakeTurns(t *testing.T) {
	m, name, pattern := threeMembers(), strings.Repeat("a", 4000), "*"+strings.Repeat("a", 500)+"b"
	runOps(t, m, 2, single("SET "+name+" v"), single("SADD s "+name), single(pubsub.AddChannels+" "+name))
	for _, command := range []string{"KEYS", "SCAN 0 MATCH", "SSCAN s 0 MATCH", "PUBSUB CHANNELS"} {
		if done := runOps(t, m, 1, slices.Repeat([]entry.Op{single(command + " " + pattern)}, 20)...).Done; done != 1 {
			t.Errorf("%d of %s ran in one turn", done, command)
		}
	}
}
