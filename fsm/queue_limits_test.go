package fsm_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// setSlowPatterns makes a key of 1024 a's take two million steps to match.
func setSlowPatterns(t *testing.T, m *fsm.Machine) {
	for i := range 8 {
		runOps(t, m, 1, single(fmt.Sprintf("Q.POLICY SET *%s%d lease 5", strings.Repeat("a", 500), i)))
	}
}

func TestSlowPolicyPatternsMakeCommandsAndTimersTakeTurns(t *testing.T) {
	m, key := threeMembers(), strings.Repeat("a", 1024)
	runOps(t, m, 1, single("RPUSH "+key+strings.Repeat(" x", 100)), single("Q.TAKE 1 "+key+" COUNT 100 LEASE 1"))
	setSlowPatterns(t, m)
	later := entry.Time{Wall: m.Now().Wall, Cluster: m.Now().Cluster + 10}
	applyEncoded(t, m, entry.Encode(entry.Newest, later, nil, nil), true)
	expectReply(t, runOps(t, m, 1, single("LLEN "+key)), ":2\r\n") // One came back in each entry.
	for _, line := range []string{"RPUSH %s x", "Q.INFO %s", "Q.POLICY GET %s"} {
		if done := runOps(t, m, 1, slices.Repeat([]entry.Op{single(fmt.Sprintf(line, key))}, 20)...).Done; done != 1 {
			t.Errorf("%d of %s ran in one turn", done, line)
		}
	}
}

func TestAKeyTooLongForAPolicyMatchesNoPattern(t *testing.T) {
	m := threeMembers()
	runOps(t, m, 1, single("Q.POLICY SET k* max-length 1"))
	expectReply(t, runOps(t, m, 1, single("RPUSH "+strings.Repeat("k", 1024)+" a b")), "QUEUEFULL")
	expectReply(t, runOps(t, m, 1, single("RPUSH "+strings.Repeat("k", 1025)+" a b")), ":2\r\n")
}

// With a lookup for each receipt this would take minutes.
func TestManyReceiptsOnALongKey(t *testing.T) {
	m, key := threeMembers(), strings.Repeat("k", 16<<20)
	runOps(t, m, 1, single("RPUSH "+key+" a b"))
	receipt := reply.Strings(runOps(t, m, 1, single("Q.TAKE 1 "+key)).Replies)[1]
	expectReply(t, runOps(t, m, 1, single("Q.ACK "+key+strings.Repeat(" "+string(receipt), 800_000))), ":1\r\n")
}

func TestSlowWaitersAreServedInTurns(t *testing.T) {
	m, key := threeMembers(), strings.Repeat("a", 1024)
	for conn := range uint64(10) {
		runOps(t, m, 10+conn, single("Q.TAKE 1 "+key+" BLOCK 0"))
	}
	setSlowPatterns(t, m)
	runOps(t, m, 1, single("RPUSH "+key+strings.Repeat(" x", 10)))
	if m.Waiter(1, 10) != nil || m.Waiter(1, 19) == nil || len(m.Awaited()) != 1 {
		t.Fatal("the first waiter should be served, and the last left for a later batch")
	}
}

func TestAChangedPolicyHoldsForTheKeyMatchedLast(t *testing.T) {
	m, key := threeMembers(), strings.Repeat("a", 1024)
	setSlowPatterns(t, m)
	runOps(t, m, 1, single("RPUSH "+key+" x"))
	runOps(t, m, 1, single("Q.POLICY SET a* max-length 1"))
	expectReply(t, runOps(t, m, 1, single("RPUSH "+key+" x")), "QUEUEFULL")
}

func TestChangesToManyPoliciesTakeTurns(t *testing.T) {
	m := threeMembers()
	for i := range 1000 {
		runOps(t, m, 1, single(fmt.Sprintf("Q.POLICY SET %01000d lease 5", i)))
	}
	if done := runOps(t, m, 1, slices.Repeat([]entry.Op{single("Q.POLICY SET k lease 5")}, 100)...).Done; done != 8 {
		t.Fatalf("%d ran in one turn", done)
	}
}

func TestReclaimingAndLongKeys(t *testing.T) {
	m, key := threeMembers(), strings.Repeat("k", 16<<20)
	runOps(t, m, 1, single("Q.POLICY SET doing reclaim-after 60000"), single("RPUSH "+key[:1025]+" x"))
	expectReply(t, runOps(t, m, 1, single("LMOVE "+key[:1025]+" doing LEFT RIGHT")), "at most 1024 bytes")
	expectReply(t, runOps(t, m, 1, single("LLEN "+key[:1025])), ":1\r\n")

	// The elements keep their tags under the new name. With a lookup for each this would take minutes.
	for _, line := range []string{"RPUSH todo" + strings.Repeat(" x", 200_000), "LMOVEM todo doing LEFT RIGHT COUNT 200000 BULK", "RENAME doing " + key} {
		runOps(t, m, 1, single(line))
	}
	expectReply(t, runOps(t, m, 1, single("LREM "+key+" 0 x")), ":200000\r\n")
}
