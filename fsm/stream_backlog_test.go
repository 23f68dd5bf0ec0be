package fsm

import (
	"math/rand/v2"
	"strings"
	"testing"

	"raftlist/fsm/block"
	"raftlist/fsm/block/blocktest"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// sealingMachine has a group g on a stream k.
type sealingMachine struct{ *Machine }

func newSealingMachine(store block.Store) sealingMachine {
	m := worstInputs{prepare: "XGROUP CREATE k g 0 MKSTREAM"}.machine()
	m.SealInto(store)
	return sealingMachine{m}
}

// run takes several commands for a transaction.
func (m sealingMachine) run(commands []entry.Command) (replied string, steps int) {
	var out reply.Writer
	_, steps = m.runOp(command.Client{Node: 1, Conn: 1}, entry.Op{Transaction: len(commands) > 1, Commands: commands}, &out)
	return string(out.Bytes()), steps
}

func (m sealingMachine) say(line string, number int) (replied string, steps int) {
	return m.run(commandsOf(line)(func() int { return number }))
}

func (m sealingMachine) fill(length int, line string) {
	next := commandsOf(line)
	for n := range length {
		m.run(next(func() int { return n + 1 }))
	}
}

func TestSealingChangesNoStreamCommandsReplyOrSteps(t *testing.T) {
	const length = 1500
	var machines []sealingMachine
	for _, store := range []block.Store{blocktest.Never(), blocktest.Always(), blocktest.Lagging(1), blocktest.Sized(16 << 10)} {
		m := newSealingMachine(store)
		m.fill(length, "XADD k # f {v*600}#")
		machines = append(machines, m)
	}
	var makers []func(func() int) []entry.Command
	for _, line := range []string{
		"XADD k 1500-* f {v*900}", "XADD k MAXLEN ~ 1000 LIMIT 1 1500-* f v", "XDEL k # #", "XRANGE k # # COUNT 9", "XREVRANGE k # - COUNT 9", "XREAD COUNT 9 STREAMS k #",
		"XREADGROUP GROUP g c COUNT 9 STREAMS k >", "XREADGROUP GROUP g c COUNT 9 STREAMS k #", "XGROUP SETID k g #", "XACK k g # #", "XCLAIM k g d 0 {#~*20} FORCE JUSTID",
		"XAUTOCLAIM k g c 0 # COUNT 5", "XINFO STREAM k", "XINFO STREAM k FULL COUNT 2", "raftlist.xputback k g c noack #",
		"XDEL k {#~*20}; XADD k 1500-* f {v*9000}; XTRIM k MINID #; XDEL k #; SETRANGE long 20000000 x",
	} {
		makers = append(makers, commandsOf(line))
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range 1500 {
		commands := makers[random.IntN(len(makers))](func() int { return random.IntN(length) })
		want, wantSteps := machines[0].run(commands)
		for i, m := range machines[1:] {
			if got, steps := m.run(commands); got != want || steps != wantSteps || m.UsedBytes() != machines[0].UsedBytes() {
				t.Fatalf("with store %d, %.40q gave %.80q in %d steps, want %.80q in %d", i+1, commands[0].Args, got, steps, want, wantSteps)
			}
		}
	}
	for i, m := range machines[1:] {
		if s := m.Snapshot(); len(s.Blocks()) == 0 || s.DataDigest() != machines[0].Snapshot().DataDigest() {
			t.Errorf("store %d left other data, in %d blocks", i+1, len(s.Blocks()))
		}
	}
}

func TestOnlyJumpsWithinAStreamWeighASeek(t *testing.T) {
	const ordinarySteps = 1500
	m := newSealingMachine(blocktest.Sized(64 << 10))
	m.fill(10_000, "XADD k # f {v*1000}")
	for _, step := range []struct {
		line  string
		jumps bool
	}{
		{"XRANGE k 5000 + COUNT 1", true}, {"XREAD COUNT 1 STREAMS k 9990", false}, {"XREVRANGE k 20 - COUNT 1", false},
		{"XGROUP SETID k g 3000", true}, {"XREADGROUP GROUP g c COUNT 1 STREAMS k >", false}, {"XACK k g 3001", false},
		{"XDEL k 9", false}, {"XDEL k 3001", true}, {"XDEL k 3005", false}, {"XDEL k 3002", false}, {"XCLAIM k g c 0 7000 FORCE", true},
		{"XADD k MAXLEN 9996 10001 f v", false},
	} {
		if _, steps := m.say(step.line, 0); steps > ordinarySteps != step.jumps {
			t.Errorf("%s took %d steps", step.line, steps)
		}
	}
}

// shallowStore keeps only its first blocks, so that a test can afford a backlog. Reading another panics.
type shallowStore struct {
	*blocktest.Store
	lastID uint64
}

func (s *shallowStore) Write(pieces [][]byte) block.Ref {
	const keptBlocks = 80
	if s.lastID++; s.lastID > keptBlocks {
		return block.Ref{ID: s.lastID}
	}
	return s.Store.Write(pieces)
}

func TestAReadOfAHugeStreamIsRefusedOrCut(t *testing.T) {
	store := &shallowStore{Store: blocktest.Sized(64 << 10)}
	m := newSealingMachine(store)
	m.fill(520, "XADD k # f {v*1048576}")
	for _, line := range []string{"XRANGE k - +", "XREVRANGE k + -", "XREAD COUNT 1000 STREAMS k 0", "XINFO STREAM k FULL COUNT 0"} {
		if got, _ := m.say(line, 0); !strings.Contains(got, "the reply would be larger") || store.Reads > 0 {
			t.Errorf("%s gave %.80q after %d reads", line, got, store.Reads)
		}
	}
	for _, step := range [][2]string{
		{"XREAD STREAMS k 0", "1-0"}, {"XREADGROUP GROUP g c STREAMS k >", "1-0"}, {"XREADGROUP GROUP g c COUNT 1000 STREAMS k >", "32-0"},
	} {
		got, _ := m.say(step[0], 0)
		if head := strings.Fields(got[:80]); head[4] != "*31" || head[7] != step[1] {
			t.Errorf("%s gave %q", step[0], head)
		}
	}
	m.quota.SmallestMemory = 256 << 20
	if got, _ := m.say("XREAD STREAMS k k 0 0", 0); strings.Count(got, "-0\r\n") != 24 {
		t.Errorf("with little memory, XREAD gave %.80q", got)
	}
	store.Reads = 0
	if got, _ := m.say("XTRIM k MAXLEN 1; XLEN k", 0); got != "*2\r\n:519\r\n:1\r\n" || store.Reads > 0 {
		t.Errorf("trimming in a transaction gave %q after %d reads", got, store.Reads)
	}
}

func TestAnAdditionWeighsTheGroupsThatWait(t *testing.T) {
	const groups = 100
	m := newSealingMachine(blocktest.Never())
	m.fill(groups, "XGROUP CREATE k g# 0")
	_, alone := m.say("XADD k # f v", 1)
	m.say("XTRIM k MAXLEN 0", 0)
	for n := range groups {
		who := command.Client{Node: 1, Conn: uint64(n + 2)}
		op := entry.Op{Commands: commandsOf("XREADGROUP GROUP g# c BLOCK 0 STREAMS k >")(func() int { return n + 1 })}
		wants, _ := m.runOp(who, op, new(reply.Writer))
		m.lines.Park(m.members.find(1), who, op, wants)
	}
	if _, steps := m.say("XADD k # f v", 2); steps < alone+groups {
		t.Fatalf("it took %d steps, and %d with nobody waiting", steps, alone)
	}
}
