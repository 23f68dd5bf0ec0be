package space

import (
	"bytes"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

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

// crowdedDir takes a second to measure.
type crowdedDir struct {
	*fakeNode
	measured atomic.Int64
}

func (d *crowdedDir) CapacityBytes() (int64, error) {
	d.measured.Add(1)
	time.Sleep(time.Second)
	return capacity, nil
}

func TestADirectoryWithManyFilesIsMeasuredSeldom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := &crowdedDir{fakeNode: &fakeNode{version: entry.Newest}}
		reporter := dir.reporter()
		reporter.Dir = dir
		reporter.Start(t.Context(), nil)
		time.Sleep(10 * time.Minute)
		if measured := dir.measured.Load(); measured < 10 || measured > 12 {
			t.Errorf("measured %d times", measured)
		}
	})
}

func TestReportsBeginWithVersion2(t *testing.T) {
	n := &fakeNode{capacity: capacity, version: entry.Oldest}
	n.reporter().check()
	n.expect(t)
	n.version = entry.Newest
	n.reporter().check()
	n.expect(t, fsm.DiskReport(1, capacity-store.LogRoomBytes(capacity)))
}
