package store

import (
	"fmt"
	"os"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"
	"github.com/hashicorp/raft-wal/segment"
	"github.com/hashicorp/raft-wal/types"
)

const (
	segmentBytes = 16 << 20
	// walEntryBytes leaves room for an entry's other fields. raft-wal would
	// accept a larger entry, and be unable to read it back.
	walEntryBytes = segment.MaxEntrySize - 128
)

// walLog is raft-wal as a back end. Opening raft-wal drops whatever it cannot
// read, so until resume it sees the folder through a view that cannot be written.
type walLog struct {
	*wal.WAL
	files *walFiles
	list  *segmentList
	tail  walTail
}

func newWALLog(g *guard) *walLog {
	files := &walFiles{folder: g.path(walFolder)}
	return &walLog{files: files, list: &segmentList{files: files}}
}

func (w *walLog) start(files types.VFS) error {
	started, err := wal.Open(w.files.folder,
		wal.WithMetaStore(w.list),
		wal.WithSegmentFiler(segment.NewFiler(w.files.folder, files)),
		wal.WithSegmentSize(segmentBytes),
		wal.WithLogger(hclog.NewNullLogger())) // walFiles keeps the errors that it would only log
	if err == nil {
		w.WAL = started
	}
	return err
}

func createWAL(g *guard) error {
	w := newWALLog(g)
	if err := os.Mkdir(w.files.folder, folderMode); err != nil {
		return err
	}
	if err := w.start(w.files); err != nil {
		return err
	}
	return w.Close()
}

func openWAL(g *guard) (w *walLog, err error) {
	w = newWALLog(g)
	if err := w.list.read(); err != nil {
		return nil, fmt.Errorf("%s: %w", segmentListFile, err)
	}
	if w.tail, err = readTail(w.files.path(w.list.tailName())); err != nil {
		return nil, fmt.Errorf("%s: %w", w.list.tailName(), err)
	}
	if w.tail.indexStart != 0 {
		w.list.sealTail(w.tail)
		w.tail.whole = nil
	}
	return w, w.start(walView{w.files, w.tail.whole})
}

// resume removes a torn append, syncs what a killed process left in the page
// cache, and opens the log for writing.
func (w *walLog) resume() error {
	if err := w.WAL.Close(); err != nil {
		return err
	}
	// A segment must not be durable before the list that names it.
	if err := syncPath(w.files.folder); err != nil {
		return err
	}
	if err := trimSegment(w.tail.path, w.tail.wholeBytes); err != nil {
		return err
	}
	w.tail = walTail{}
	if err := w.list.removeLeftovers(); err != nil {
		return err
	}
	if err := w.list.CommitState(w.list.state); err != nil {
		return err
	}
	return w.start(w.files)
}

func (w *walLog) GetLog(index uint64, entry *raft.Log) (err error) {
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

func (w *walLog) StoreLogs(entries []*raft.Log) error {
	for _, entry := range entries {
		if entryBytes(entry) > walEntryBytes {
			return segment.ErrTooBig
		}
	}
	return w.files.firstFailure(w.WAL.StoreLogs(entries))
}

func (w *walLog) DeleteRange(from, to uint64) error {
	return w.files.firstFailure(w.WAL.DeleteRange(from, to))
}

func (w *walLog) Close() error {
	err := w.WAL.Close()
	w.files.deleting.Wait()
	return err
}
