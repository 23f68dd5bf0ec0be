package fsm

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

var benchJob = strings.Repeat("j", 100)

// machineWithLeases has so many leases of a second out on the key "jobs".
func machineWithLeases(leases int) *Machine {
	m := New()
	m.now = entry.Time{Wall: 1, Cluster: 1}
	for ; leases > 0; leases -= 1000 {
		runListOp(m, listOp("RPUSH jobs", slices.Repeat([][]byte{[]byte(benchJob)}, min(leases, 1000))...))
		runListOp(m, listOp("Q.TAKE 1 jobs COUNT 1000 LEASE 1000"))
	}
	return m
}

// BenchmarkJob is a push, a take and an acknowledgement, with a backlog in the list.
func BenchmarkJob(b *testing.B) {
	push, backlog := listOp("RPUSH jobs "+benchJob), listOp("RPUSH jobs", slices.Repeat([][]byte{[]byte(benchJob)}, 1000)...)
	b.Run("moved", func(b *testing.B) {
		m, ops := New(), []entry.Op{push, listOp("LMOVE jobs doing LEFT RIGHT"), listOp("LREM doing 1 " + benchJob)}
		runListOp(m, backlog)
		runListOp(m, listOp("RPUSH doing other")) // Spares making the list for each job.
		b.ReportAllocs()
		for out := new(reply.Writer); b.Loop(); out.Reset() {
			for _, op := range ops {
				m.runOp(command.Client{}, op, out)
			}
		}
	})
	for _, leases := range []int{0, 100, 1_000_000} {
		b.Run(fmt.Sprintf("leased beside %d", leases), func(b *testing.B) {
			m, take, acknowledge := machineWithLeases(leases), listOp("Q.TAKE 1 jobs"), listOp("Q.ACK jobs 0000000000000000-")
			runListOp(m, backlog)
			args := acknowledge.Commands[0].Args
			prefixBytes := len(args[2])
			b.ReportAllocs()
			for out := new(reply.Writer); b.Loop(); out.Reset() {
				m.runOp(command.Client{}, push, out)
				m.runOp(command.Client{}, take, out)
				// Only leases set timers here, so their number is the last id.
				args[2] = strconv.AppendUint(args[2][:prefixBytes], uint64(m.queues.TimersSet()), 10)
				if m.runOp(command.Client{}, acknowledge, out); !bytes.HasSuffix(out.Bytes(), []byte(":1\r\n")) {
					b.Fatalf("got %q", out.Bytes())
				}
			}
		})
	}
}

func BenchmarkEndOf100000Leases(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer()
		m := machineWithLeases(100_000)
		m.now.Cluster += 2000
		b.StartTimer()
		for m.NextTimers().Cluster <= m.now.Cluster {
			m.Apply(m.Index()+1, entry.Entry{Version: entry.Newest, Time: m.now}, func(entry.BatchID) bool { return false })
		}
		if got := string(runListOp(m, listOp("LLEN jobs"))); got != ":100000\r\n" {
			b.Fatalf("the list's length is %q", got)
		}
	}
}
