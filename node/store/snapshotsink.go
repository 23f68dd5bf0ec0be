package store

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/hashicorp/raft"

	"raftlist/node/store/disk"
)

// snapshotSyncBytes bounds a snapshot's unsynced data. One giant sync at the
// end would hold up the log's syncs on the same disk.
const snapshotSyncBytes = 1 << 20

// ErrOvertaken ends a snapshot that is older than the kept one. If it were to
// succeed, Raft would go back to it, and not find the entry that follows it.
var ErrOvertaken = errors.New("a newer snapshot has been installed meanwhile")

// snapshotSink is a snapshot being written.
type snapshotSink struct {
	store    *snapshotStore
	files    raft.SnapshotSink
	meta     raft.SnapshotMeta
	unsynced int
	ended    bool
	endErr   error
}

func (s *snapshotSink) ID() string { return s.meta.ID }

func (s *snapshotSink) path(file string) string {
	return s.store.guard.path(filepath.Join(snapshotsFolder, s.meta.ID+unfinishedSuffix, file))
}

func (s *snapshotSink) overtaken() bool { return s.store.index.Load() > s.meta.Index }

func (s *snapshotSink) Write(data []byte) (written int, err error) {
	if s.overtaken() {
		return 0, ErrOvertaken
	}
	for piece := range slices.Chunk(data, snapshotSyncBytes) {
		if err := s.store.guard.write(snapshotsFolder, func() error { return s.writePiece(piece) }); err != nil {
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}

func (s *snapshotSink) writePiece(piece []byte) error {
	if _, err := s.files.Write(piece); err != nil {
		return err
	}
	s.meta.Size += int64(len(piece))
	if s.unsynced += len(piece); s.unsynced < snapshotSyncBytes {
		return nil
	}
	s.unsynced = 0
	return disk.Sync(s.path(snapshotDataFile))
}

// Close seals the metadata before the folder gets its final name, so a finished
// snapshot always has its seal.
func (s *snapshotSink) Close() error {
	if !s.ended && s.overtaken() {
		return errors.Join(ErrOvertaken, s.Cancel())
	}
	return s.end(func() error {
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

func (s *snapshotSink) Cancel() error { return s.end(s.files.Cancel) }

// end runs only once: Raft closes a sink that the state machine has already ended.
func (s *snapshotSink) end(operation func() error) error {
	if !s.ended {
		s.ended = true
		s.endErr = s.store.guard.write(snapshotsFolder, operation)
	}
	return s.endErr
}
