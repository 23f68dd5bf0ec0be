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

// spiedMachine has a spy at the key "k", and a large hash at "big" to wake the lookahead.
func spiedMachine() (*Machine, *warmSpy) {
	m, spy := New(), &warmSpy{setValue: newSet()}
	for n := range membermap.CachedMembers + 1 {
		runPipeline(m, pipelineOf("HSET big m# v", n), reply.Writer{})
	}
	m.keys.Put(keyspace.Key{DB: 3, Name: "k"}, spy)
	m.ahead = lookahead{}
	return m, spy
}

func TestABatchWarmsEachMemberOnceAcrossRuns(t *testing.T) {
	m, spy := spiedMachine()
	batch := entry.Batch{Runs: []entry.Run{{Ops: pipelineOf("HGET k asleep; HGET big m#", 0)}}}
	var want []string
	for n := range membermap.WarmNames / 2 {
		batch.Runs = append(batch.Runs, entry.Run{Ops: pipelineOf("HSET k a# v; HGET big m#; GET k; ZADD k XX 1 b#; EVALSHA x 2 k other c# d", n)})
		want = append(want, "a"+strconv.Itoa(n), "b"+strconv.Itoa(n), "c"+strconv.Itoa(n))
	}
	if m.runBatch(&answer{batch: &batch}); !slices.Equal(spy.names, want) {
		t.Errorf("warmed %v", spy.names)
	}

	m, spy = spiedMachine()
	batch.Runs = []entry.Run{{Ops: pipelineOf("HGET big m#; HGET k a#", 0)}, {}, {Ops: pipelineOf("HGET k a#", 1)}}
	if m.runBatch(&answer{batch: &batch}); !slices.Equal(spy.names, []string{"a0", "a1"}) {
		t.Errorf("one look warmed %v", spy.names)
	}
}

func TestLocalReadsLookAheadUnlessTheyAreHuge(t *testing.T) {
	ops := pipelineOf("HGET big m#; HGET k a#", 0, 1)
	for size, want := range map[int][]string{1: {"a0", "a1"}, lookaheadReadBytes: nil} {
		m, spy := spiedMachine()
		m.ReadLocally(slices.Clip(ops).Append(listOp("GET", make([]byte, size))), m.now, &reply.Writer{})
		if !slices.Equal(spy.names, want) {
			t.Errorf("before an argument of %d bytes, warmed %v", size, spy.names)
		}
	}
}
