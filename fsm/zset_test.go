package fsm

import (
	"bytes"
	"fmt"
	"testing"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

func putSortedSetBack(m *Machine, pop entry.Op, rendered []byte) {
	for _, ops := range PutBacks(pop, rendered) {
		op, _ := new(entry.OpReader).Next(ops)
		runListOp(m, op)
	}
}

func TestPuttingBackUndoesASortedSetPop(t *testing.T) {
	pairs := [][]byte{[]byte("-inf"), nil, []byte("0.1"), make([]byte, 2<<20)}
	for n := range 30_000 {
		pairs = append(pairs, fmt.Append(nil, float64(n)/7), fmt.Append(nil, n))
	}
	m := New()
	runListOp(m, listOp("ZADD k", pairs...))
	before := runListOp(m, listOp("ZRANGE k 0 -1 WITHSCORES"))
	for _, resp3 := range []bool{false, true} {
		for _, line := range []string{
			"ZPOPMIN k", "ZPOPMIN k 0", "ZPOPMIN k 3", "ZPOPMIN k 99999", "ZPOPMIN none", "BZPOPMIN none k 0",
			"ZPOPMAX k", "ZPOPMAX k 200", "ZPOPMAX k 99999", "BZPOPMAX none k 0", "ZMPOP 2 none k MIN COUNT 3", "BZMPOP 0 1 k MAX COUNT 3", "ZMPOP 1 none MAX",
		} {
			pop := listOp(line)
			pop.RESP3 = resp3
			putSortedSetBack(m, pop, runListOp(m, pop))
			if !bytes.Equal(runListOp(m, listOp("ZRANGE k 0 -1 WITHSCORES")), before) {
				t.Fatalf("%s was not undone; RESP3 is %v", line, resp3)
			}
		}
	}
}

func TestPuttingBackKeepsANewerScore(t *testing.T) {
	m, pop := New(), listOp("ZPOPMIN k 2")
	runListOp(m, listOp("ZADD k 1 a 2 b"))
	popped := runListOp(m, pop)
	runListOp(m, listOp("ZADD k 9 a"))
	putSortedSetBack(m, pop, popped)
	if got := fmt.Sprintf("%s", reply.Strings(runListOp(m, listOp("ZRANGE k 0 -1 WITHSCORES")))); got != "[b 2 a 9]" {
		t.Errorf("the set holds %s", got)
	}
}

func TestASortedSetPopTooLargeToReplyTakesNothing(t *testing.T) {
	m := New()
	runListOp(m, listOp("ZADD k 1 a 2", make([]byte, 1000)))
	var out reply.Writer
	c := m.begin(command.Client{}, false, &out, command.Alone)
	c.ReplyLimit = 1000
	m.dispatch(c, listOp("ZPOPMIN k 2").Commands[0])
	if left := runListOp(m, listOp("ZCARD k")); string(out.Bytes()) != "-"+errReplyTooLarge+"\r\n" || string(left) != ":2\r\n" {
		t.Errorf("the pop gave %.80q and left %q", out.Bytes(), left)
	}
}
