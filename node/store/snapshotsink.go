package store

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/hashicorp/raft"

	"raftlist/fsm/block"
	"raftlist/node/store/disk"
)

// snapshotSyncBytes bounds a snapshot's unsynced data. One giant sync at the
// end would hold up the log's syncs on the same disk.
const snapshotSyncBytes = 1 << 20

// ErrOvertaken ends a snapshot that is older than the kept one. If it were to
// succeed, Raft would go back to it, and not find the entry that follows it.
var ErrOvertaken = errors.New("a newer snapshot has been installed meanwhile")

// snapshotSink is a snapshot being written. It takes another node's, unless beginLocal is called first.
type snapshotSink struct {
	store *snapshotStore
	file  stateFile
	meta  raft.SnapshotMeta

	// receiver is nil for a local snapshot, which has a table and the ID that was next when it was frozen.
	receiver *blockReceiver
	table    []block.Ref
	nextID   uint64
	// release ends the hold on the blocks that are arriving.
	release func()

	ended  bool
	endErr error
}

func newSnapshotSink(store *snapshotStore, files raft.SnapshotSink, meta raft.SnapshotMeta) *snapshotSink {
	meta.ID = files.ID()
	folder := store.guard.path(filepath.Join(snapshotsFolder, meta.ID+unfinishedSuffix))
	s := &snapshotSink{store: store, file: stateFile{guard: store.guard, files: files, folder: folder}, meta: meta}
	s.receiver, s.release = newBlockReceiver(store.blocks, &s.file), store.blocks.holds.hold(reach{from: store.blocks.store.NextID(), to: onwards})
	return s
}

// beginLocal needs no hold: the live machine's covers the table until a later snapshot is kept, and then this one never is.
func (s *snapshotSink) beginLocal(table []block.Ref, nextID uint64) {
	s.receiver, s.table, s.nextID = nil, table, nextID
	s.release()
}

func (s *snapshotSink) ID() string { return s.meta.ID }

func (s *snapshotSink) path(file string) string { return filepath.Join(s.file.folder, file) }

func (s *snapshotSink) overtaken() bool { return s.store.index.Load() > s.meta.Index }

func (s *snapshotSink) Write(data []byte) (written int, err error) {
	switch {
	case s.overtaken():
		return 0, ErrOvertaken
	case s.receiver != nil:
		return s.receiver.Write(data)
	}
	if err := checkRoom(s.store.guard.dir, s.file.size, int64(len(data))); err != nil {
		return 0, err
	}
	return s.file.Write(data)
}

// Close makes the blocks durable before anything names them. It seals the metadata
// before the folder gets its final name, so a finished snapshot always has its seal.
func (s *snapshotSink) Close() error {
	if s.ended {
		return s.endErr
	}
	if err := s.finishBlocks(); err != nil {
		return errors.Join(err, s.Cancel())
	}
	s.store.closing.Lock()
	defer s.store.closing.Unlock()
	if s.overtaken() {
		return errors.Join(ErrOvertaken, s.Cancel())
	}
	return s.end(func() error {
		s.meta.Size = s.file.size
		body, err := encodeMeta(s.meta)
		if err != nil {
			return err
		}
		if err := disk.WriteSynced(s.path(snapshotSealFile), disk.Seal(body)); err != nil {
			return err
		}
		return s.store.commit(s)
	})
}

func (s *snapshotSink) finishBlocks() error {
	if s.receiver != nil {
		if err := s.receiver.finish(); err != nil {
			return err
		}
		s.table = s.receiver.table
	}
	return s.store.blocks.store.Sync()
}

// kept is called once this is the newest snapshot, and durable.
func (s *snapshotSink) kept(h *holds) {
	// After an install the old machine goes on, with blocks of its own, until Load replaces it.
	if h.keep(s.table); s.receiver == nil {
		h.follow(s.nextID)
	}
}

// Cancel deletes the blocks that have arrived before it returns, since the next attempt needs their room.
func (s *snapshotSink) Cancel() error {
	if s.ended {
		return s.endErr
	}
	var err error
	if blocks := s.store.blocks; s.receiver != nil && len(s.receiver.table) > 0 {
		err = blocks.store.Sync()
		arrived := reach{table: s.receiver.table}
		blocks.store.Sweep(func(id uint64) bool { return !arrived.has(id) })
	}
	return cmp.Or(s.end(s.file.files.Cancel), err)
}

// end keeps its result: Raft closes a sink that has already been ended.
func (s *snapshotSink) end(operation func() error) error {
	s.ended, s.endErr = true, s.store.guard.write(snapshotsFolder, operation)
	if s.endErr == nil {
		s.release()
		s.store.blocks.sweep()
	}
	return s.endErr
}

// stateFile writes a snapshot's data file.
type stateFile struct {
	guard    *guard
	files    raft.SnapshotSink
	folder   string
	size     int64
	unsynced int
}

func (f *stateFile) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, snapshotSyncBytes) {
		if err := f.guard.write(snapshotsFolder, func() error { return f.writePiece(piece) }); err != nil {
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}

func (f *stateFile) writePiece(piece []byte) error {
	if _, err := f.files.Write(piece); err != nil {
		return err
	}
	f.size += int64(len(piece))
	if f.unsynced += len(piece); f.unsynced < snapshotSyncBytes {
		return nil
	}
	f.unsynced = 0
	return disk.Sync(filepath.Join(f.folder, snapshotDataFile))
}
