package fsm_test

import (
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

func TestSetPopTakesDistinctMembersAndCanBeUndone(t *testing.T) {
	m := threeMembers()
	runOps(t, m, 1, single("SADD s"+distinctKeys(300, "")))
	full, pop := m.UsedBytes(), single("SPOP s 100")
	popped := runOps(t, m, 1, pop).Replies
	expectReply(t, runOps(t, m, 1, single("SCARD s")), ":200\r")
	for _, member := range reply.Strings(popped) {
		expectReply(t, runOps(t, m, 1, single("SISMEMBER s "+string(member))), ":0\r")
	}
	for _, ops := range fsm.PutBacks(pop, popped) {
		op, _ := new(entry.OpReader).Next(ops)
		runOps(t, m, 1, op)
	}
	expectReply(t, runOps(t, m, 1, single("SCARD s")), ":300\r")
	if m.UsedBytes() != full {
		t.Errorf("%d bytes are charged, not %d", m.UsedBytes(), full)
	}
}

func TestLargeSetIsScannedInSteps(t *testing.T) {
	m, seen, steps := threeMembers(), map[string]bool{}, 0
	runOps(t, m, 1, single("SADD s"+distinctKeys(300, "")))
	for cursor := "0"; steps == 0 || cursor != "0" && steps < 300; steps++ {
		found := reply.Strings(runOps(t, m, 1, single("SSCAN s "+cursor+" COUNT 50")).Replies)
		cursor = string(found[0])
		for _, member := range found[1:] {
			seen[string(member)] = true
		}
	}
	if len(seen) != 300 || steps != 6 {
		t.Errorf("%d steps gave %d members", steps, len(seen))
	}
}
