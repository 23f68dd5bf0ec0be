package fsm_test

import (
	"bytes"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/block"
	"raftlist/fsm/block/blocktest"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// repeatingStore keeps each size of block once, which is enough for a list whose long elements are all alike.
type repeatingStore struct {
	*blocktest.Store
	bySize map[int]block.Ref
}

func (s repeatingStore) Write(pieces [][]byte) block.Ref {
	size := len(pieces[0])
	if _, known := s.bySize[size]; !known {
		s.bySize[size] = s.Store.Write(pieces)
	}
	return s.bySize[size]
}

// hugeList returns a machine whose list q has "first", more than a GiB of other elements, and "last".
func hugeList(t *testing.T) (*fsm.Machine, *blocktest.Store) {
	m, store := threeMembers(), repeatingStore{blocktest.Sized(64 << 10), map[int]block.Ref{}}
	m.SealInto(store)
	push := words("RPUSH q")
	push.Args = append(push.Args, bytes.Repeat([]byte("x"), 1<<20))
	runOps(t, m, 1, single("RPUSH q first"))
	for range 1030 {
		fsm.Weigh(m, entry.Op{Commands: []entry.Command{push}}, &reply.Writer{}) // An entry would copy the element three times more.
	}
	runOps(t, m, 1, single("RPUSH q last"))
	return m, store.Store
}

func TestAListBeyondTheSearchLimit(t *testing.T) {
	m, store := hugeList(t)
	const tooFar, tooLarge = "-ERR the search would cover more than 1 GiB", "-ERR the reply would be larger"
	transaction := func(lines ...string) (op entry.Op) {
		for _, line := range lines {
			op.Transaction, op.Commands = true, append(op.Commands, words(line))
		}
		return op
	}
	for _, step := range []struct {
		op        entry.Op
		reply     string
		mostReads int
	}{
		{single("LRANGE q 0 -1"), tooLarge, 2},
		{single("LPOP q 1000"), tooLarge, 2},
		{single("SORT q ALPHA LIMIT 0 1"), "too large to sort", 2},
		{single("LREM q 0 first"), tooFar, 0},
		{single("LPOS q first COUNT 0"), tooFar, 0},
		{single("LREM q 2 first"), tooFar, 2},
		{single("LINSERT q BEFORE last new"), tooFar, 2},
		{transaction("LTRIM q 3 -1", "LREM q 0 last"), "-EXECABORT", 0},
		{single("LLEN q"), ":1032\r\n", 0},
		{single("LPOS q first COUNT 0 MAXLEN 3"), "*1\r\n:0\r\n", 6},
		{single("LPOS q last RANK -1"), ":1031\r\n", 2},
		{single(fsm.SetLimitFactor + " 2"), "+OK", 0},
		{single("LPOS q last"), ":1031\r\n", 4},
		{single(fsm.SetLimitFactor + " 1"), "+OK", 0},
		{single("LREM q -1 last"), ":1\r\n", 4},
		{single("COPY q copy"), ":1\r\n", 0},
		{transaction("LTRIM copy -1 -1", "UNLINK q", "LLEN copy"), "+OK\r\n:1\r\n:1\r\n", 0},
	} {
		before := store.Reads
		if expectReply(t, runOps(t, m, 1, step.op), step.reply); store.Reads-before > step.mostReads {
			t.Errorf("%q read %d blocks", step.op.Commands[0].Args, store.Reads-before)
		}
	}
}
