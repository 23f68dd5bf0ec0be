// Package wal keeps a Raft log in hashicorp/raft-wal, with files and metadata of its own.
// Left to itself the library drops whatever it cannot read, without a word.
package wal

import (
	"fmt"
	"os"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftwal "github.com/hashicorp/raft-wal"
	"github.com/hashicorp/raft-wal/segment"
	"github.com/hashicorp/raft-wal/types"

	"raftlist/node/store/disk"
)

// maxEntryBytes leaves room for an entry's other fields. raft-wal would
// accept a larger entry, and be unable to read it back.
const maxEntryBytes = segment.MaxEntrySize - 128

// Log is a raft.LogStore. Until Resume the library sees the folder through
// a view that cannot be written, so that the caller can verify every entry first.
type Log struct {
	*raftwal.WAL
	files *fileSystem
	list  *segmentList
	tail  tailSegment
	// mayReuse waits here for Resume.
	mayReuse func() bool
}

func newLog(folder string, segmentBytes int) *Log {
	files := &fileSystem{folder: folder, segmentBytes: segmentBytes}
	return &Log{files: files, list: &segmentList{files: files}}
}

func (w *Log) start(files types.VFS) error {
	started, err := raftwal.Open(w.files.folder,
		raftwal.WithMetaStore(w.list),
		raftwal.WithSegmentFiler(segment.NewFiler(w.files.folder, files)),
		raftwal.WithSegmentSize(w.files.segmentBytes),
		raftwal.WithLogger(hclog.NewNullLogger())) // fileSystem keeps the errors that it would only log
	if err == nil {
		w.WAL = started
	}
	return err
}

// Create makes a folder with an empty log.
func Create(folder string, segmentBytes int) error {
	w := newLog(folder, segmentBytes)
	if err := os.Mkdir(w.files.folder, disk.FolderMode); err != nil {
		return err
	}
	if err := w.start(w.files); err != nil {
		return err
	}
	return w.Close()
}

// Open opens a log for reading, and changes nothing. Only new segments get the size.
// Once mayReuse holds, the files of old segments are written over, which the first release would take for damage.
func Open(folder string, segmentBytes int, mayReuse func() bool) (w *Log, err error) {
	w = newLog(folder, segmentBytes)
	w.mayReuse = mayReuse
	if err := w.list.read(); err != nil {
		return nil, fmt.Errorf("%s: %w", segmentListFile, err)
	}
	if w.tail, err = readTail(w.files.path(w.list.tailName()), w.files.tailSalt); err != nil {
		return nil, fmt.Errorf("%s: %w", w.list.tailName(), err)
	}
	if w.tail.indexStart != 0 {
		w.list.sealTail(w.tail)
		w.tail.whole = nil
	}
	return w, w.start(readOnlyView{w.files, w.tail.whole})
}

// Resume removes a torn append, syncs what a killed process left in the page
// cache, and opens the log for writing.
func (w *Log) Resume() error {
	if err := w.WAL.Close(); err != nil {
		return err
	}
	// A segment must not be durable before the list that names it.
	if err := disk.Sync(w.files.folder); err != nil {
		return err
	}
	if err := w.files.trim(w.tail.path, w.tail.wholeBytes, int(w.list.tail().SizeLimit)); err != nil {
		return err
	}
	w.tail = tailSegment{}
	if err := w.list.removeLeftovers(); err != nil {
		return err
	}
	if err := w.list.CommitState(w.list.state); err != nil {
		return err
	}
	// What an earlier run left is deleted, not kept: an interrupted renaming may have given a file two names.
	err := w.start(w.files)
	w.files.mayReuse = w.mayReuse
	return err
}

// GetLog implements raft.LogStore.
func (w *Log) GetLog(index uint64, entry *raft.Log) (err error) {
	// The decoder panics on a malformed number. It holds no lock.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is malformed: %v", cause)
		}
	}()
	// The newest segment would still answer for its deleted entries.
	if first, _ := w.FirstIndex(); index < first {
		return raft.ErrLogNotFound
	}
	return w.WAL.GetLog(index, entry)
}

// StoreLogs implements raft.LogStore.
func (w *Log) StoreLogs(entries []*raft.Log) error {
	for _, entry := range entries {
		if len(entry.Data)+len(entry.Extensions) > maxEntryBytes {
			return segment.ErrTooBig
		}
	}
	return w.files.firstFailure(w.WAL.StoreLogs(entries))
}

// DeleteRange implements raft.LogStore.
func (w *Log) DeleteRange(from, to uint64) error {
	return w.files.firstFailure(w.WAL.DeleteRange(from, to))
}

// Close also waits until deleted segments are gone.
func (w *Log) Close() error {
	err := w.WAL.Close()
	w.files.close()
	return err
}
