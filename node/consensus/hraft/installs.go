package hraft

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/hashicorp/raft"
)

const (
	freshSnapshotTimeout = 5 * time.Minute
	barrierTimeout       = 5 * time.Second
)

// installLog keeps the log in step with what Raft remembers of it.
//
// After an install Raft deletes the whole log, yet goes on believing that it ends where it did. If that
// is past the snapshot, Raft then refuses every append, for it cannot read the entries that are to be replaced.
// So such a log stays until Raft has found the conflict by itself, which the first append brings about.
// Should the node stop before that, the store clears the log when it opens.
type installLog struct {
	raft.LogStore
	snapshots raft.SnapshotStore
}

// DeleteRange implements raft.LogStore.
func (l installLog) DeleteRange(from, to uint64) error {
	snapshots, err := l.snapshots.List()
	if err != nil {
		return err
	}
	if len(snapshots) == 0 {
		return l.LogStore.DeleteRange(from, to)
	}
	snapshot := snapshots[0]
	conflicts, err := l.hasConflictingTail(snapshot)
	switch {
	case err != nil:
		return err
	case conflicts && from <= snapshot.Index:
		return nil
	case conflicts:
		from = 0
	case from <= snapshot.Index:
		// What follows the snapshot in a log that agrees with it may have been acknowledged.
		to = min(to, snapshot.Index)
	}
	return l.LogStore.DeleteRange(from, to)
}

// hasConflictingTail reports whether the log goes past a snapshot that it disagrees with. By Raft's
// log matching, every entry from the snapshot's on then differs from the leader's.
func (l installLog) hasConflictingTail(snapshot *raft.SnapshotMeta) (bool, error) {
	last, err := l.LastIndex()
	if err != nil || last <= snapshot.Index {
		return false, err
	}
	var entry raft.Log
	if err = l.GetLog(snapshot.Index, &entry); errors.Is(err, raft.ErrLogNotFound) {
		return false, nil
	}
	return entry.Term != snapshot.Term, err
}

// supplySnapshots takes the snapshots that outbound.snapshotWanted asks for.
func supplySnapshots(ctx context.Context, r *raft.Raft, log raft.LogStore, wanted <-chan uint64, logger *slog.Logger) {
	for {
		select {
		case index := <-wanted:
			err := snapshotPast(ctx, r, index)
			if err == nil {
				err = log.DeleteRange(1, 1)
			}
			if err != nil && ctx.Err() == nil {
				logger.Warn("cannot take a newer snapshot for a follower", "error", err)
			}
			select {
			case <-wanted: // Asked for meanwhile. A follower that is still stuck asks again.
			default:
			}
		case <-ctx.Done():
			return
		}
	}
}

// snapshotPast fills the log with barriers as needed, since an idle cluster
// would never reach the index by itself.
func snapshotPast(ctx context.Context, r *raft.Raft, index uint64) error {
	ctx, cancel := context.WithTimeout(ctx, freshSnapshotTimeout)
	defer cancel()
	for {
		if err := Await(ctx, func() raft.Future { return r.Barrier(barrierTimeout) }); err != nil {
			return err
		}
		if r.AppliedIndex() > index {
			return Await(ctx, func() raft.Future { return r.Snapshot() })
		}
	}
}
