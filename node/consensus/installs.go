package consensus

import (
	"context"
	"log/slog"
	"time"

	"github.com/hashicorp/raft"
)

const freshSnapshotTimeout = 5 * time.Minute

// breakInstallLoops takes a new snapshot whenever a follower is stuck being sent
// the same one.
func breakInstallLoops(ctx context.Context, r *raft.Raft, loops <-chan uint64, logger *slog.Logger) {
	for {
		select {
		case index := <-loops:
			if err := snapshotPast(ctx, r, index); err != nil && ctx.Err() == nil {
				logger.Warn("cannot take a newer snapshot for a follower", "error", err)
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
		if err := await(ctx, func() raft.Future { return r.Barrier(changeTimeout) }); err != nil {
			return err
		}
		if r.AppliedIndex() > index {
			return await(ctx, func() raft.Future { return r.Snapshot() })
		}
	}
}
