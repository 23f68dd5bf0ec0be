package fsm

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"

	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	membermap "raftlist/fsm/members"
	"raftlist/fsm/reply"
)

// pipelineOf joins commands, with each number in turn in place of a #.
func pipelineOf(commands string, numbers ...int) (ops entry.Ops) {
	for _, n := range numbers {
		for command := range strings.SplitSeq(strings.ReplaceAll(commands, "#", strconv.Itoa(n)), "; ") {
			ops = ops.Append(listOp(command))
		}
	}
	return ops
}

func runPipeline(m *Machine, ops entry.Ops, out reply.Writer) reply.Writer {
	a := &answer{out: out}
	m.run(a, entry.Run{Ops: ops})
	return a.out
}

func TestLookingAheadChangesNoReply(t *testing.T) {
	const size = membermap.CachedMembers + 500
	ahead, plain := New(), New()
	for n := range size {
		fill := pipelineOf("HSET h m# #; SADD s m#; ZADD z # m#; RPUSH l m#; SADD old m#", n)
		runPipeline(ahead, fill, reply.Writer{})
		runPipeline(plain, fill, reply.Writer{})
	}
	const commands = "HGET h m#; HGET h; HGET l m#; HGET s m#; SISMEMBER old m#; PEXPIREAT old 1; nonsense; ZADD z NX # n#; ZPOPMIN z 3; " +
		"EVAL return(1) 1 h; EVAL return(1) 9223372036854775807 h m#; EVAL return(redis.call('hdel',KEYS[1],ARGV[1])) 1 h m#; SREM s m#; ZRANK z m#"
	for n := range 100 {
		ops := pipelineOf(commands, n, n+100).Append(entry.Op{Transaction: true})
		if !ahead.ahead.awake {
			t.Fatalf("before pipeline %d, the lookahead is asleep", n)
		}
		var want reply.Writer
		for rest, reader := ops, new(entry.OpReader); len(rest) > 0; {
			var op entry.Op
			op, rest = reader.Next(rest)
			plain.runOp(client{}, op, &want)
		}
		if got := runPipeline(ahead, ops, reply.Writer{}); !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Fatalf("pipeline %d gave %q, not %q", n, got.Bytes(), want.Bytes())
		}
	}
}

// warmSpy is a large value that notes the names that it is asked to warm.
type warmSpy struct {
	*setValue
	names []string
}

func (*warmSpy) Len() int { return membermap.CachedMembers + 1 }

func (w *warmSpy) Warm(names []string) uint64 {
	w.names = append(w.names, names...)
	return 0
}

func TestLookingAheadWarmsEachMemberOnceAcrossRuns(t *testing.T) {
	m, spy := New(), &warmSpy{setValue: newSet()}
	m.keys.Put(keyspace.Key{DB: 3, Name: "k"}, spy)
	var want []string
	var runs []entry.Run
	for n := range membermap.WarmNames {
		runs = append(runs, entry.Run{Ops: pipelineOf("HSET k a# v; GET k; ZADD k XX 1 b#; EVALSHA x 2 k other c# d", n)})
		want = append(want, "a"+strconv.Itoa(n), "b"+strconv.Itoa(n), "c"+strconv.Itoa(n))
	}
	for i, run := range runs {
		for m.ahead.later = runs[i+1:]; len(run.Ops) > 0; run.Ops = run.Ops.Skip(1) {
			m.ahead.awake = true
			m.lookAhead(run.Ops)
		}
		if i == 0 && len(spy.names) != membermap.WarmNames*3/4 {
			t.Errorf("the first run warmed %d names", len(spy.names))
		}
	}
	if !slices.Equal(spy.names, want) {
		t.Errorf("warmed %v", spy.names)
	}
}
