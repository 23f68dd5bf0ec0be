package fsm

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// hundredMembers has the numbers from 1 to 100 in a set, a hash and a sorted set. Each is its own value or score.
func hundredMembers() *Machine {
	return worstInputs{size: 100, fill: "SADD s #; HSET h # #; ZADD z # #"}.machine()
}

func opOf(line string) entry.Op { return entry.Op{Commands: commandsOf(line)(nil)} }

func readLocally(m *Machine, line string) []byte {
	var out reply.Writer
	m.ReadLocally(entry.Ops(nil).Append(opOf(line)), m.now, &out)
	return out.Bytes()
}

func TestLocalDrawsVaryAndLeaveNoTrace(t *testing.T) {
	read, unread := hundredMembers(), hundredMembers()
	for _, line := range []string{"SRANDMEMBER s -20", "HRANDFIELD h 20", "ZRANDMEMBER z 50"} {
		if first := readLocally(read, line); bytes.Equal(first, readLocally(read, line)) {
			t.Errorf("%s gave %q twice", line, first)
		}
	}
	if read.seed != unread.seed {
		t.Error("a local read drew from the replicated sequence")
	}
}

func TestEveryMemberIsDrawnEquallyOften(t *testing.T) {
	const size, draws = 100, 40_000
	m := hundredMembers()
	for _, count := range []int{1, 20, 60, size, -20, -400} {
		each, seen := max(count, -count), map[string]int{}
		for range draws / each {
			drawn := reply.Strings(readLocally(m, fmt.Sprint("SRANDMEMBER s ", count)))
			for _, member := range drawn {
				seen[string(member)]++
			}
			slices.SortFunc(drawn, bytes.Compare)
			if len(drawn) != each || count > 0 && len(slices.CompactFunc(drawn, bytes.Equal)) != count {
				t.Fatalf("a count of %d gave %s", count, drawn)
			}
		}
		for member := 1; member <= size; member++ {
			if times := seen[fmt.Sprint(member)]; math.Abs(float64(times-draws/size)) > 100 { // Five standard deviations.
				t.Errorf("with a count of %d, %d was drawn %d times in %d", count, member, times, draws)
			}
		}
	}
}

func TestADrawnMemberComesWithItsOwnValue(t *testing.T) {
	m := hundredMembers()
	for _, line := range []string{"HRANDFIELD h 10 WITHVALUES", "ZRANDMEMBER z -10 WITHSCORES"} {
		drawn := reply.Strings(readLocally(m, line))
		for pair := range slices.Chunk(drawn, 2) {
			if len(drawn) != 20 || !bytes.Equal(pair[0], pair[1]) {
				t.Fatalf("%s gave %s", line, drawn)
			}
		}
	}
}

func TestAlgebraStopsWhenItsStepsRunOut(t *testing.T) {
	m := hundredMembers()
	runListOp(m, opOf("SADD out old"))
	runListOp(m, opOf("SADD few 0 -1 -2 -3 -4 -5 -6 -7 -8 -9"))
	runListOp(m, opOf("SADD many 0 -1 -2 -3 -4 -5 -6 -7 -8 -9 -10 -11 -12 -13"))
	limited := *m.rules
	limited.OpSteps, m.rules = 3000, &limited
	for _, line := range []string{
		"SUNION {s~*50}", "SINTER {s~*50}", "SINTERCARD 50 {s~*50}", "SDIFF s {few~*50}", "SDIFF s {many~*50}", "SRANDMEMBER s -1000",
		"SINTERSTORE out s", "ZINTER 1 z", "ZUNIONSTORE out 2 s z", "ZRANGESTORE out z 0 -1",
	} {
		if got := runListOp(m, opOf(line)); string(got) != "-"+limited.TooMuchWork+"\r\n" {
			t.Errorf("%s gave %.60q", line, got)
		}
	}
	if got := runListOp(m, opOf("SMEMBERS out")); string(got) != "*1\r\n$3\r\nold\r\n" {
		t.Errorf("the destination holds %q", got)
	}
}

func TestAlgebraWithASmallOperandDoesNotGoThroughALargeOne(t *testing.T) {
	m := worstInputs{size: 5000, prepare: "SADD few 1 2 x", fill: "SADD s #; ZADD z # #"}.machine()
	for _, line := range []string{"SINTER s few", "SDIFF few s", "SDIFF s s", "ZINTERSTORE out 2 z few", "ZDIFF 2 few z", "ZINTERCARD 2 s z LIMIT 3", "SRANDMEMBER s 3"} {
		if _, steps := m.runOp(command.Client{}, opOf(line), &reply.Writer{}); steps > 1000 {
			t.Errorf("%s took %d steps", line, steps)
		}
	}
}

func TestStoredResultsAreUndone(t *testing.T) {
	m := hundredMembers()
	before, used := runListOp(m, opOf("ZUNION 2 s z WITHSCORES")), m.UsedBytes()
	op := opOf("ZPOPMAX z 3; SMOVE s t 1; ZUNIONSTORE z 2 z s; ZPOPMAX z; SINTERSTORE s s t; SADD s x; ZRANGESTORE h z 0 9; ZDIFFSTORE z 2 z z; SETRANGE long 20000000 x")
	op.Transaction = true
	if got := runListOp(m, op); !bytes.HasPrefix(got, []byte("-EXECABORT")) {
		t.Fatalf("the transaction gave %.60q", got)
	}
	if after := runListOp(m, opOf("ZUNION 2 s z WITHSCORES")); !bytes.Equal(after, before) || m.UsedBytes() != used {
		t.Errorf("%d bytes are used, not %d, and the sets hold %q", m.UsedBytes(), used, after)
	}
}
