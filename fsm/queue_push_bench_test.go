package fsm

import (
	"strings"
	"testing"

	"raftlist/fsm/entry"
)

// BenchmarkPushes applies entries of 100 rounds, a millisecond apart, which shows what ages and totals cost.
func BenchmarkPushes(b *testing.B) {
	job := strings.Repeat("j", 100)
	for name, lines := range map[string][]string{
		"right":   {"RPUSH q " + job},
		"left":    {"LPUSH q " + job},
		"flowing": {"RPUSH long " + job, "LPOP long"},
		"empty":   {"RPUSH q " + job, "LPOP q"},
	} {
		b.Run(name, func(b *testing.B) {
			m, now := New(), entry.Time{Wall: 1_700_000_000_000}
			m.SetMembers(0, []uint64{1})
			apply := func(ops entry.Ops) {
				index := m.Index() + 1
				now.Wall, now.Cluster = now.Wall+1, now.Cluster+1
				batch := entry.Batch{ID: entry.BatchID{Node: 1, Boot: 1, Seq: index}, Runs: []entry.Run{{Ops: ops}}}
				m.Apply(index, entry.Entry{Version: entry.Newest, Time: now, Batches: []entry.Batch{batch}}, func(entry.BatchID) bool { return true })
			}
			apply(entry.Ops(nil).Append(listOp("RPUSH long" + strings.Repeat(" "+job, 1000))))
			var ops entry.Ops
			for range 100 {
				for _, line := range lines {
					ops = ops.Append(listOp(line))
				}
			}
			for b.Loop() {
				apply(ops)
			}
		})
	}
}
