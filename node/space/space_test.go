package space

import (
	"bytes"
	"log/slog"
	"slices"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/node/replica"
	"raftlist/node/store"
)

type fakeNode struct {
	capacity int64
	version  entry.Version
	reports  []entry.Ops
}

func (n *fakeNode) CapacityBytes() (int64, error) { return n.capacity, nil }
func (n *fakeNode) Version() entry.Version        { return n.version }
func (n *fakeNode) Summary() *replica.Summary     { return &replica.Summary{Version: n.version} }
func (n *fakeNode) Report(ops entry.Ops)          { n.reports = append(n.reports, ops) }

func (n *fakeNode) reporter() Reporter {
	return Reporter{Self: 1, Dir: n, Replica: n, Outbox: n, Logger: slog.New(slog.DiscardHandler)}
}

func (n *fakeNode) expect(t *testing.T, ops ...entry.Op) {
	t.Helper()
	var want entry.Ops
	for _, op := range ops {
		want = want.Append(op)
	}
	if got := slices.Concat(n.reports...); !bytes.Equal(got, want) {
		t.Fatalf("reported %q, want %q", got, want)
	}
}

const capacity = 200 << 20

func TestTheFirstReportHasWhatOthersTold(t *testing.T) {
	n := &fakeNode{capacity: capacity, version: entry.Newest}
	n.reporter().Start(t.Context(), map[uint64]int64{3: 30, 2: 20})
	n.expect(t, fsm.DiskReport(2, 20), fsm.DiskReport(3, 30), fsm.DiskReport(1, capacity-store.LogRoomBytes(capacity)))
}

func TestReportsBeginWithVersion2(t *testing.T) {
	n := &fakeNode{capacity: capacity, version: entry.Oldest}
	n.reporter().check()
	n.expect(t)
	n.version = entry.Newest
	n.reporter().check()
	n.expect(t, fsm.DiskReport(1, capacity-store.LogRoomBytes(capacity)))
}
