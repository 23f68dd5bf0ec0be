package wal

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/raft"
	"github.com/hashicorp/raft-wal/segment"

	"raftlist/node/store/disk"
)

const (
	smallSegmentBytes = 16 << 10
	sectorBytes       = 512
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rollingLog is a log whose entries all have one size, so that old appends lie exactly where new ones would.
type rollingLog struct {
	*Log
	t     *testing.T
	reuse bool
	data  []byte
	last  uint64
}

func newRollingLog(t *testing.T, reuse bool, data []byte) *rollingLog {
	l := &rollingLog{t: t, reuse: reuse, data: data, last: 1 << 20}
	folder := filepath.Join(t.TempDir(), "log")
	must(t, Create(folder, smallSegmentBytes))
	must(t, l.open(folder))
	return l
}

func (l *rollingLog) open(folder string) (err error) {
	if l.Log, err = Open(folder, smallSegmentBytes, func() bool { return l.reuse }); err != nil {
		return err
	}
	opened := l.Log
	l.t.Cleanup(func() { must(l.t, opened.Close()) })
	return l.Resume()
}

// add keeps only the entry before, and returns once any new segment is made.
func (l *rollingLog) add() {
	l.last++
	must(l.t, l.StoreLogs([]*raft.Log{{Index: l.last, Term: 1, Data: l.data}}))
	must(l.t, l.DeleteRange(0, l.last-2))
}

// tail returns the newest segment's name and content.
func (l *rollingLog) tail() (name string, content []byte) {
	list := segmentList{files: &fileSystem{folder: l.files.folder}}
	must(l.t, list.read())
	content, err := os.ReadFile(l.files.path(list.tailName()))
	must(l.t, err)
	return list.tailName(), content
}

// rollOver adds entries until the newest segment is an old file, with so many appends of its own.
func (l *rollingLog) rollOver(appends int) {
	for segments := 0; segments < 4; {
		before := l.tailName()
		if l.add(); l.tailName() != before {
			segments++
		}
	}
	if _, content := l.tail(); l.reuse != bytes.Contains(content, l.data) {
		l.t.Fatalf("reuse is %v, but not so in the new segment", l.reuse)
	}
	for range appends {
		l.add()
	}
}

func (l *rollingLog) tailName() string {
	name, _ := l.tail()
	return name
}

// crashWith opens a copy of the folder in which the newest segment has this content.
func (l *rollingLog) crashWith(content []byte) (*rollingLog, error) {
	folder := filepath.Join(l.t.TempDir(), "log")
	l.files.deleting.Wait()
	must(l.t, os.CopyFS(folder, os.DirFS(l.files.folder)))
	must(l.t, os.WriteFile(filepath.Join(folder, l.tailName()), content, disk.FileMode))
	after := *l
	return &after, after.open(folder)
}

func (l *rollingLog) wantEnd(last uint64) {
	l.t.Helper()
	var entry raft.Log
	if got, _ := l.LastIndex(); got != last || l.GetLog(last, &entry) != nil || entry.Index != last || !bytes.Equal(entry.Data, l.data) {
		l.t.Fatalf("the log ends at %d with entry %d, want %d", got, entry.Index, last)
	}
}

// poseAsAppends returns a job that looks like whole appends, wherever in a frame it starts.
func poseAsAppends() (job []byte) {
	entry := []byte{segment.FrameEntry, 0, 0, 0, 8, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8}
	commit := binary.LittleEndian.AppendUint32([]byte{segment.FrameCommit, 0, 0, 0}, disk.Checksum(0, entry))
	for range frameHeaderBytes {
		job = append(append(job, bytes.Repeat(append(entry, commit...), 4)...), 0xff)
	}
	return job
}

func TestAnOldFileShowsNothingOfItsPastAfterACrash(t *testing.T) {
	for _, appends := range []int{0, 1, 3} {
		l := newRollingLog(t, true, poseAsAppends())
		l.rollOver(appends)
		_, content := l.tail()
		after, err := l.crashWith(content)
		must(t, err)
		after.wantEnd(l.last)
		after.rollOver(1)
		after.wantEnd(after.last)
	}
}

func TestAnAppendTornInAnOldFileIsDropped(t *testing.T) {
	l := newRollingLog(t, true, bytes.Repeat([]byte("first"), 400))
	l.rollOver(1)
	_, before := l.tail()
	kept := l.data
	l.data = bytes.Repeat([]byte("later"), 400)
	l.add()
	_, whole := l.tail()
	l.data = kept
	torn := 0
	for at := 0; at+sectorBytes <= len(whole); at += sectorBytes {
		content := bytes.Clone(whole)
		if copy(content[at:at+sectorBytes], before[at:]); !bytes.Equal(content, whole) {
			after, err := l.crashWith(content)
			must(t, err)
			after.wantEnd(l.last - 1)
			torn++
		}
	}
	if torn < 4 {
		t.Fatalf("the append was torn in only %d ways", torn)
	}
}

func TestDamageInAnOldFileIsRefusedIfAppendsFollow(t *testing.T) {
	l := newRollingLog(t, true, bytes.Repeat([]byte("job"), 400))
	l.rollOver(3)
	_, content := l.tail()
	content[100] ^= 1
	if _, err := l.crashWith(content); err == nil || !strings.Contains(err.Error(), "is not the last") {
		t.Fatalf("got %v", err)
	}
}

func TestFilesAreReusedOnlyOnceThatIsAllowed(t *testing.T) {
	l := newRollingLog(t, false, bytes.Repeat([]byte("job"), 400))
	l.rollOver(2)
	list, err := os.ReadFile(l.files.path(segmentListFile))
	must(t, err)
	if found, err := readTail(l.files.path(l.tailName()), 0); err != nil || found.entries != 2 || bytes.Contains(list, []byte("Salt")) {
		t.Fatalf("the first release would find %d entries (%v) and the list %s", found.entries, err, list)
	}
	l.reuse = true
	l.add()
	_, content := l.tail()
	after, err := l.crashWith(content)
	must(t, err)
	after.wantEnd(l.last)
	l.rollOver(1)
}

func TestSparesAreFewAndGoWithTheProcess(t *testing.T) {
	l := newRollingLog(t, true, make([]byte, smallSegmentBytes))
	for range 3 * maxSpares {
		l.last++
		must(t, l.StoreLogs([]*raft.Log{{Index: l.last, Term: 1, Data: l.data}}))
	}
	must(t, l.DeleteRange(0, l.last-1))
	count := func(l *rollingLog) int {
		l.files.deleting.Wait()
		names, err := filepath.Glob(l.files.path("*.wal"))
		must(t, err)
		return len(names)
	}
	const listed = 2
	_, content := l.tail()
	after, err := l.crashWith(content)
	must(t, err)
	running, restarted := count(l), count(after)
	must(t, l.Close())
	if closed := count(l); running != listed+maxSpares || restarted != listed || closed != listed {
		t.Fatalf("%d files while running, %d after a crash and %d after a stop", running, restarted, closed)
	}
}

func TestACompactionAfterAFailedRotationLeavesTheLogReadable(t *testing.T) {
	l := newRollingLog(t, true, bytes.Repeat([]byte("job"), 400))
	l.rollOver(3)
	for spare, ok := l.files.spares.take(); ok; spare, ok = l.files.spares.take() {
		must(t, os.Remove(spare))
	}
	l.files.spares.paths = []string{l.files.path("missing")}
	l.last, l.data = l.last+1, make([]byte, smallSegmentBytes)
	_ = l.StoreLogs([]*raft.Log{{Index: l.last, Term: 1, Data: l.data}}) // It may already hear of the failure.
	if l.DeleteRange(0, l.last-1) == nil {
		t.Fatal("the rotation did not fail")
	}
	must(t, l.Close())
	must(t, l.open(l.files.folder))
	l.wantEnd(l.last)
}
