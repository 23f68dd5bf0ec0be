package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/hashicorp/raft"
	"github.com/hashicorp/raft-wal/segment"
)

// saved returns a function that puts a file back as it is now.
func saved(t *testing.T, path string) (restore func()) {
	content := readFile(t, path)
	return func() { must(t, os.WriteFile(path, content, 0o600)) }
}

// writtenPart returns a segment up to its last commit frame, after which there are only zeros.
func writtenPart(t *testing.T, path string) []byte {
	content := readFile(t, path)
	frames := (len(bytes.TrimRight(content, "\x00")) + frameHeaderBytes - 1) / frameHeaderBytes
	return content[:frames*frameHeaderBytes]
}

func TestTornAppendIsDamageOnlyIfAcknowledged(t *testing.T) {
	only(t, WAL)
	const sector = 512
	for _, kept := range []uint64{0, 3} {
		d := open(t, t.TempDir())
		must(t, d.Log().StoreLogs(entries(1, kept, 1)))
		file := d.guard.path(newestLogFile(t, d.path))
		start, lowerMark := len(writtenPart(t, file)), saved(t, d.guard.path(marksFile))
		must(t, d.Log().StoreLogs(entries(kept+1, kept+20, 1)))
		whole, raiseMark := writtenPart(t, file), saved(t, d.guard.path(marksFile))
		must(t, d.Close())
		for lost := start / sector * sector; lost < len(whole); lost += sector {
			torn := bytes.Clone(whole)
			clear(torn[max(lost, start):min(lost+sector, len(torn))])
			must(t, os.WriteFile(file, torn, 0o600))
			raiseMark()
			before := readTree(t, d.guard.path(walFolder))
			wantRefused(t, d.path, walFolder)
			if !reflect.DeepEqual(readTree(t, d.guard.path(walFolder)), before) {
				t.Fatal("a refused log was changed")
			}
			lowerMark()
			d = open(t, d.path)
			wantLog(t, d, entries(1, kept, 1))
			if rest := readFile(t, file)[start:len(whole)]; len(bytes.Trim(rest, "\x00")) > 0 {
				t.Fatal("remains of the torn append are left")
			}
			must(t, d.Log().StoreLogs(entries(kept+1, kept+1, 2)))
			d = reopen(t, d)
			wantLog(t, d, append(entries(1, kept, 1), entries(kept+1, kept+1, 2)...))
			must(t, d.Close())
		}
	}
}

func TestDamageBeyondALaggingMarkIsRefused(t *testing.T) {
	only(t, WAL)
	d := open(t, t.TempDir())
	lowerMark := saved(t, d.guard.path(marksFile))
	file := d.guard.path(newestLogFile(t, d.path))
	must(t, d.Log().StoreLogs(entries(1, 1, 1)))
	first := len(writtenPart(t, file))
	must(t, d.Log().StoreLogs(entries(2, 2, 1)))
	must(t, d.Log().StoreLogs(entries(3, 3, 1)))
	must(t, d.Close())
	lowerMark()
	whole := writtenPart(t, file)
	for at := range first - frameHeaderBytes + 1 {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 0x80
		must(t, os.WriteFile(file, flipped, 0o600))
		wantRefused(t, d.path, "is not the last")
	}
}

func TestCrashWhileStartingASegmentLosesNothing(t *testing.T) {
	only(t, WAL)
	for _, listed := range []bool{false, true} {
		d := open(t, t.TempDir())
		unlist := saved(t, filepath.Join(d.path, walFolder, segmentListFile))
		stored := entries(1, 4, 1)
		stored[1].Data = make([]byte, segmentBytes)
		must(t, d.Log().StoreLogs(stored[:2]))
		lowerMark := saved(t, d.guard.path(marksFile))
		must(t, d.Log().StoreLogs(stored[2:3])) // waits for the new segment
		must(t, d.Close())
		lowerMark()
		next := d.guard.path(newestLogFile(t, d.path))
		if !listed {
			unlist()
			wantRefused(t, d.path, "older than")
		}
		must(t, os.Remove(next))
		d = open(t, d.path)
		must(t, d.Log().StoreLogs(stored[2:]))
		wantLog(t, reopen(t, d), stored)
	}
}

func TestFailureToStartASegmentIsNamed(t *testing.T) {
	only(t, WAL)
	d := openWith(t, t.TempDir(), nil)
	must(t, os.Mkdir(filepath.Join(d.path, walFolder, fmt.Sprintf("%020d-%016x.wal", 2, 1)), 0o700))
	_ = d.Log().StoreLog(&raft.Log{Index: 1, Data: make([]byte, segmentBytes)}) // may already see it
	wantText(t, d.Log().StoreLogs(entries(2, 2, 1)), "cannot write", "file exists")
}

func TestEntryThatCouldNotBeReadBackIsRefused(t *testing.T) {
	only(t, WAL)
	d := openWith(t, t.TempDir(), nil)
	wantText(t, d.Log().StoreLog(&raft.Log{Index: 1, Data: make([]byte, segment.MaxEntrySize)}), "64MiB")
	wantLog(t, reopen(t, d), nil)
}

func TestCompactionGivesSpaceBack(t *testing.T) {
	only(t, WAL)
	d := open(t, t.TempDir())
	data := make([]byte, segmentBytes/2)
	for index := uint64(1); index <= 7; index++ {
		must(t, d.Log().StoreLog(&raft.Log{Index: index, Term: 1, Data: data}))
		must(t, d.Log().DeleteRange(0, index-1))
	}
	must(t, d.Close())
	if left, err := os.ReadDir(d.guard.path(walFolder)); len(left) != 2 {
		t.Fatalf("the log's folder holds %v (%v), want one segment and the list", left, err)
	}
}
