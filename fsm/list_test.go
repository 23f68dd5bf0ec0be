package fsm

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

const errReplyTooLarge = "ERR the reply would be larger than 512 MiB; ask for less at a time"

func listOp(line string, more ...[]byte) entry.Op {
	return entry.Op{Commands: []entry.Command{{DB: 3, Args: append(bytes.Fields([]byte(line)), more...)}}}
}

func runListOp(m *Machine, op entry.Op) []byte {
	var out reply.Writer
	m.runOp(command.Client{}, op, &out)
	return out.Bytes()
}

func TestPuttingBackUndoesAPop(t *testing.T) {
	var values [][]byte
	for n := range 140_000 {
		values = append(values, fmt.Append(nil, n%100))
	}
	values[1], values[len(values)-2] = make([]byte, 2<<20), nil
	for _, pop := range []string{
		"LPOP k", "RPOP k", "LPOP k 3", "RPOP k 3", "LPOP k 0", "LPOP k 999999", "BLPOP none k 0", "BRPOP none k 0", "LPOP none", "LPOP k -1",
		"LMPOP 2 right k LEFT COUNT 3", "LMPOP 1 k right", "BLMPOP 0 2 left k RIGHT COUNT 139000", "BLMPOP 0 1 k LEFT COUNT 2",
	} {
		m := New()
		runListOp(m, listOp("RPUSH k", values...))
		before := runListOp(m, listOp("LRANGE k 0 -1"))
		for _, ops := range PutBacks(listOp(pop), runListOp(m, listOp(pop))) {
			op, _ := new(entry.OpReader).Next(ops)
			if args := op.Commands[0].Args; len(args) > 3 && len(ops) > 1<<20 {
				t.Errorf("%s: a push of %d arguments has %d bytes", pop, len(args), len(ops))
			}
			runListOp(m, op)
		}
		if !bytes.Equal(runListOp(m, listOp("LRANGE k 0 -1")), before) {
			t.Errorf("%s was not undone", pop)
		}
	}
}

func TestAMoveIsNotPutBack(t *testing.T) {
	m, move := New(), listOp("BLMOVE k j LEFT LEFT 0")
	runListOp(m, listOp("RPUSH k a"))
	if putBacks := PutBacks(move, runListOp(m, move)); putBacks != nil {
		t.Errorf("got %q", putBacks)
	}
}

func TestAReplyPastTheLimitIsRefusedAndTakesNothing(t *testing.T) {
	for _, line := range []string{
		"LPOP k 100", "LMPOP 1 k RIGHT COUNT 100", "LMOVEM k j LEFT LEFT COUNT 100 OBO", "LRANGE k 0 -1", "LPOS k element COUNT 0",
	} {
		m := New()
		runListOp(m, listOp("RPUSH k", slices.Repeat([][]byte{[]byte("element")}, 100)...))
		var out reply.Writer
		c := m.begin(command.Client{}, false, &out, command.Alone)
		c.ReplyLimit = 1000
		m.dispatch(c, listOp(line).Commands[0])
		if got := string(out.Bytes()); !strings.HasPrefix(got, "-"+errReplyTooLarge) {
			t.Errorf("%s gave %.40q", line, got)
		}
		if got := string(runListOp(m, listOp("LLEN k"))); got != ":100\r\n" {
			t.Errorf("%s left %q", line, got)
		}
	}
}

func BenchmarkListCommands(b *testing.B) {
	job := strings.Repeat("j", 100)
	for name, lines := range map[string][]string{
		"push and pop":                {"RPUSH long " + job, "LPOP long"},
		"push and pop, running empty": {"RPUSH short " + job, "LPOP short"},
		"push, move and acknowledge":  {"RPUSH long " + job, "LMOVE long doing LEFT RIGHT", "LREM doing 1 " + job},
	} {
		b.Run(name, func(b *testing.B) {
			m := New()
			runListOp(m, listOp("RPUSH long", slices.Repeat([][]byte{[]byte(job)}, 1000)...))
			var ops []entry.Op
			for _, line := range lines {
				ops = append(ops, listOp(line))
			}
			for out := new(reply.Writer); b.Loop(); out.Reset() {
				for _, op := range ops {
					m.runOp(command.Client{}, op, out)
				}
			}
		})
	}
}
