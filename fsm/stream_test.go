package fsm_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// streamCluster applies one batch at a time, and restores its machine from a snapshot before each.
type streamCluster struct {
	t *testing.T
	*fsm.Machine
}

// send returns the replies of a node's batch, those to its waiters last. An empty line sends nothing.
func (c *streamCluster) send(node, conn uint64, line string, absent ...uint64) string {
	c.t.Helper()
	var err error
	if c.Machine, err = fsm.Restore(bytes.NewReader(encoded(c.t, c.Snapshot())), nil, nil); err != nil {
		c.t.Fatal(err)
	}
	batch := entry.Batch{ID: entry.BatchID{Node: node, Boot: 1, Seq: c.Index() + 1}}
	if line != "" {
		batch.Runs = []entry.Run{{Conn: conn, Ops: entry.Ops(nil).Append(single(line))}}
	}
	outcome := applyEncoded(c.t, c.Machine, entry.Encode(entry.Newest, c.Now(), absent, [][]byte{batch.Encode()}), true)[0]
	var replies []byte
	for _, run := range outcome.Runs {
		replies = append(replies, run.Replies...)
	}
	for _, served := range outcome.Served {
		replies = append(replies, served.Reply...)
	}
	return transcriptText(replies)
}

func (c *streamCluster) expect(want string, node, conn uint64, line string, absent ...uint64) {
	c.t.Helper()
	if got := c.send(node, conn, line, absent...); got != want {
		c.t.Fatalf("%q on node %d gave %s, want %s", line, node, got, want)
	}
}

func (c *streamCluster) expectAwaited(want ...uint64) {
	c.t.Helper()
	var got []uint64
	for _, id := range c.Awaited() {
		got = append(got, id.Node)
	}
	if !slices.Equal(got, want) {
		c.t.Fatalf("nodes %v are awaited, want %v", got, want)
	}
}

const firstEntry = `[["s", [["1-0", ["f", "v"]]]]]`

func TestASilentNodesXREADHoldsUpNobody(t *testing.T) {
	c := &streamCluster{t, threeMembers()}
	for _, node := range []uint64{2, 3, 1} {
		c.expect("", node, 1, "XREAD BLOCK 0 STREAMS s $")
	}
	c.expect(`"1-0", `+firstEntry, 1, 2, "XADD s 1 f v")
	c.expectAwaited(2, 3)
	c.expect(firstEntry, 3, 0, "")
	c.expect("", 3, 1, "XREAD BLOCK 0 STREAMS s 1")
	c.expect(firstEntry, 2, 0, "")
	c.expectAwaited()
}

func TestAGroupsLineWaitsForTheOldestReadersNode(t *testing.T) {
	c := &streamCluster{t, threeMembers()}
	c.expect("OK", 1, 9, "XGROUP CREATE s g $ MKSTREAM")
	c.expect("OK", 1, 9, "XGROUP CREATE s h $")
	c.expect("", 2, 1, "XREADGROUP GROUP g oldest BLOCK 0 STREAMS s >")
	c.expect("", 1, 1, "XREADGROUP GROUP h other BLOCK 0 STREAMS s >")
	c.expect(`"1-0", `+firstEntry, 1, 9, "XADD s 1 f v")
	c.expect("", 3, 1, "XREADGROUP GROUP g newcomer BLOCK 0 STREAMS s >")
	c.expectAwaited(2)
	c.expect(firstEntry, 3, 0, "", 2)
	c.expect(`[["1-0", "newcomer", 0, 1]]`, 2, 9, "XPENDING s g - + 9")
	c.expectAwaited()
	c.expect("1", 1, 9, "DEL s")
	c.expect("(error) NOGROUP No such key 's' or consumer group 'g' in XREADGROUP with GROUP option", 2, 0, "")
}

func TestOnlyAnXREADWithoutBlockSkipsTheLog(t *testing.T) {
	m := threeMembers()
	runEach(t, m, single("XADD block 1 f v"))
	for line, want := range map[string]int{"XREAD STREAMS block 0": 1, "XREAD COUNT 1 STREAMS block $": 1, "XREAD COUNT 1 BLOCK 5 STREAMS block $": 0} {
		if done, _ := m.ReadLocally(entry.Ops(nil).Append(single(line)), m.Now(), new(reply.Writer)); done != want {
			t.Errorf("%s: %d were answered locally", line, done)
		}
	}
}

func TestPuttingBackUndoesAGroupsRead(t *testing.T) {
	for _, options := range []string{"STREAMS s t > >", "NOACK COUNT 1 STREAMS s s t > > >", "NOACK STREAMS s t 0 >", "STREAMS s s 0 >", "STREAMS none >"} {
		for _, resp3 := range []bool{false, true} {
			m, read := threeMembers(), single("XREADGROUP GROUP g ann "+options)
			for _, key := range []string{"s", "t"} {
				runEach(t, m, single("XGROUP CREATE "+key+" g 0 MKSTREAM"), single("XADD "+key+" 1 f v"), single("XREADGROUP GROUP g ann STREAMS "+key+" >"),
					single("XADD "+key+" 2 3-0 t"), single("XADD "+key+" 3 a b c d"))
			}
			read.RESP3 = resp3
			putBacks := fsm.PutBacks(read, runOps(t, m, 1, read).Replies)
			if kept := m.PutBacksOf(m.Member(1).Last); !slices.EqualFunc(kept, putBacks, func(a, b entry.Ops) bool { return bytes.Equal(a, b) }) {
				t.Errorf("%s: the machine keeps %q, not %q", options, kept, putBacks)
			}
			batch := entry.Batch{ID: entry.BatchID{Node: 1, Boot: 1, Seq: m.Index() + 1}, PutBacks: slices.Concat(putBacks...)}
			applyEncoded(t, m, entry.Encode(entry.Newest, m.Now(), nil, [][]byte{batch.Encode()}), false)
			for _, key := range []string{"s", "t"} {
				got := transcriptText(runEach(t, m, single("XPENDING "+key+" g"), single("XREADGROUP GROUP g bob STREAMS "+key+" >")).Replies)
				if want := `[1, "1-0", "1-0", [["ann", "1"]]], [["` + key + `", [["2-0", ["3-0", "t"]], ["3-0", ["a", "b", "c", "d"]]]]]`; got != want {
					t.Errorf("%s left %s, want %s", options, got, want)
				}
			}
		}
	}
}

func TestAStreamReplyPastTheLimitTakesNothing(t *testing.T) {
	m := threeMembers()
	runEach(t, m, single("XGROUP CREATE s g 0 MKSTREAM"), single("XADD s 1 f "+strings.Repeat("v", 1<<20)))
	often := func(word string) string { return strings.Repeat(" "+word, 600) }
	before := m.Snapshot().DataDigest()
	for _, line := range []string{
		"XREAD STREAMS" + often("s") + often("0"), "XREADGROUP GROUP g c STREAMS s" + often("s") + " >" + often("0"), "XCLAIM s g c 0" + often("1") + " FORCE",
	} {
		if expectReply(t, runEach(t, m, single(line)), errReplyTooLarge); m.Snapshot().DataDigest() != before {
			t.Fatalf("%.30s changed the data", line)
		}
	}
}

func TestALongConsumerNameNeedsRoom(t *testing.T) {
	m := threeMembers()
	runEach(t, m, single("XGROUP CREATE s g 0 MKSTREAM"), single(fsm.SetMaxMemory+" 1"))
	before := m.UsedBytes()
	if expectReply(t, runEach(t, m, single("XREADGROUP GROUP g "+strings.Repeat("c", 300)+" STREAMS s >")), "OOM"); m.UsedBytes() != before {
		t.Fatal("the consumer was created")
	}
}
