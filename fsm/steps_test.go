package fsm_test

import (
	"slices"
	"strings"
	"testing"

	"raftlist/fsm/entry"
)

func TestWorkIsChargedByLength(t *testing.T) {
	m, job, long := threeMembers(), strings.Repeat("j", 10_000), strings.Repeat("k", 1<<20)
	runEach(t, m, single("RPUSH q"+strings.Repeat(" "+job+"a", 400)), single("SET s "+strings.Repeat("v", 4<<20)), single("ZADD z 1 m"))
	for _, line := range []string{
		"LPOS q " + job + "b", "LREM q 0 " + job + "b", "LINSERT q AFTER " + job + "b x", "SET s v IFDEQ 0123456789abcdef",
		"EXISTS " + long, "SETRANGE s 0 " + long, "SISMEMBER none " + long, "RENAME none " + long, "Q.INFO " + long, "ZCOUNT z 0 0." + long,
	} {
		if done := runOps(t, m, 1, slices.Repeat([]entry.Op{single(line)}, 12)...).Done; done > 9 {
			t.Errorf("%d of %.20s ran in one turn", done, line)
		}
	}
}

func TestOrdinaryCommandsDoNotEndATurn(t *testing.T) {
	const count = 20_000
	if done := runOps(t, threeMembers(), 1, slices.Repeat([]entry.Op{single("SET key value EX 100")}, count)...).Done; done != count {
		t.Fatalf("%d ran in one turn", done)
	}
}

func TestElementsThatDifferEarlyAreCheapToPass(t *testing.T) {
	m, job := threeMembers(), strings.Repeat("j", 10_000)
	runEach(t, m, single("RPUSH q"+strings.Repeat(" a"+job, 400)))
	if done := runOps(t, m, 1, slices.Repeat([]entry.Op{single("LREM q 0 b" + job)}, 50)...).Done; done != 50 {
		t.Fatalf("%d ran in one turn", done)
	}
}
