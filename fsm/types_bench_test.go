package fsm

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"raftlist/fsm/entry"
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

// BenchmarkMembers times pipelines of 16 operations on random members.
func BenchmarkMembers(b *testing.B) {
	for fill, operations := range map[string][]string{
		"HSET k m# #": {"HGET k m#", "HSET k n# 1; HDEL k n#"},
		"ZADD k # m#": {"ZSCORE k m#", "ZRANK k m#", "ZRANGEBYSCORE k # +inf LIMIT 0 10", "ZADD k # n#; ZREM k n#"},
	} {
		for _, size := range []int{100, 1_000_000} {
			m, random := New(), rand.New(rand.NewPCG(1, 0))
			for n := range size {
				runPipeline(m, pipelineOf(fill, n), reply.Writer{Discard: true})
			}
			for _, operation := range operations {
				pipelines, numbers := make([]entry.Ops, 20_000), make([]int, 16)
				for i := range pipelines {
					for j := range numbers {
						numbers[j] = random.IntN(size)
					}
					pipelines[i] = pipelineOf(operation, numbers...)
				}
				b.Run(fmt.Sprint(strings.Fields(operation)[0], " of ", size), func(b *testing.B) {
					var out reply.Writer
					for i := 0; b.Loop(); i++ {
						out = runPipeline(m, pipelines[i%len(pipelines)], out)
						out.Reset()
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(numbers)), "ns/operation")
				})
			}
		}
	}
}
