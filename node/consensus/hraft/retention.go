package hraft

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/transport/pause"
)

const releaseInterval = time.Second

// logRoom measures the log and its disk.
type logRoom interface {
	Bytes(from, to uint64) int64
	FreeBytes() (int64, error)
}

// retainingLog puts off the part of a compaction that a follower still needs, within a bound in bytes.
type retainingLog struct {
	raft.LogStore
	room     logRoom
	progress *progress
	// unwanted is the last entry that may be compacted.
	unwanted atomic.Uint64
}

// DeleteRange implements raft.LogStore. A range that reaches the log's end is no mere compaction.
func (l *retainingLog) DeleteRange(from, to uint64) error {
	last, err := l.LastIndex()
	if err != nil {
		return err
	}
	if to >= last {
		return l.LogStore.DeleteRange(from, to)
	}
	// The last may be the snapshot's own entry. Once there is a newer snapshot, Raft reads it to go on after an install.
	l.unwanted.Store(to - 1)
	return l.release()
}

// release deletes the unwanted entries that are not held for a follower.
func (l *retainingLog) release() error {
	free, err := l.room.FreeBytes()
	if err != nil {
		free = 0
	}
	claims, to := l.progress.claims(free), l.unwanted.Load()
	first, err := l.FirstIndex()
	if err != nil || first == 0 || first > to {
		return err
	}
	for _, c := range claims {
		if first <= c.index && c.index <= to && l.room.Bytes(c.index, to) <= c.limitBytes {
			to = c.index - 1
		}
	}
	if to < first {
		return nil
	}
	l.progress.deleted(to)
	return l.LogStore.DeleteRange(first, to)
}

// run lets go of held entries as followers pass them or fall away, with no need for another snapshot.
func (l *retainingLog) run(ctx context.Context, r *raft.Raft, blockBytes func() int64) {
	for pause.For(ctx, releaseInterval) {
		l.progress.review(serversOf(r))
		if r.State() == raft.Leader {
			l.progress.setBlockBytes(blockBytes())
		} else {
			l.progress.setBlockBytes(0) // Nobody is waited for.
		}
		if err := l.release(); err != nil {
			l.progress.logger.Warn("cannot shorten the log", "error", err)
		}
	}
}
