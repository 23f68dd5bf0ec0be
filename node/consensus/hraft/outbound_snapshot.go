package hraft

import (
	"errors"
	"io"
	"time"

	"github.com/hashicorp/raft"
)

// slowestRestoreBytes a second is what a follower is given to load a snapshot, on top of its lane's time.
const slowestRestoreBytes = 1 << 20

var (
	errOutdatedSnapshot = errors.New("the log no longer reaches back to this snapshot")
	errClearedLog       = errors.New("the follower has cleared its log and needs a newer snapshot")
)

// transferable is an open snapshot that is not sent as it is on disk. Transfer fails if it has been replaced.
type transferable interface {
	Transfer() (data io.Reader, size int64, done func(), err error)
}

// InstallSnapshot first waits for the follower to be reachable, for the reason
// AppendEntries retries: the data itself can be read only once. If the snapshot is
// of no use by then, the call fails, and Raft comes back with the newest.
func (t *outbound) InstallSnapshot(id raft.ServerID, address raft.ServerAddress, request *raft.InstallSnapshotRequest, response *raft.InstallSnapshotResponse, data io.Reader) error {
	outdated := false
	err := t.retry(id, address, request.Term, func() error {
		err := t.network.Probe(t.network.Context(), NodeID(id), string(address))
		if !outdated && t.isOutdated(request.LastLogIndex) {
			outdated = true
			if file, ok := data.(io.Closer); ok {
				_ = file.Close() // It is deleted, but takes up the disk while it is open.
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	if outdated {
		return errOutdatedSnapshot
	}
	// Blocks are stored as they arrive, so loading takes no longer for them.
	restoreTime := time.Duration(request.Size/slowestRestoreBytes) * time.Second
	if file, ok := data.(transferable); ok {
		transfer, size, done, err := file.Transfer()
		if err != nil {
			return err
		}
		defer done()
		enlarged := *request
		enlarged.Size, request, data = size, &enlarged, transfer
	}
	return t.NetworkTransport.InstallSnapshot(id, snapshotLane.extended(restoreTime).route(id, address), request, response, data)
}

// isOutdated reports whether a follower that installed this snapshot would need another.
func (t *outbound) isOutdated(snapshot uint64) bool {
	first, err := t.history.log.FirstIndex()
	return err == nil && snapshot < t.history.snapshotIndex() && (first == 0 || first > snapshot)
}

// handleClearedTail looks after a follower of the first release whose install has cleared a tail that
// went past the snapshot. Its Raft remembers the tail's end, and refuses every entry up to there.
// The refusal shows that: one for a mismatch asks for no backoff, and one for a stale term names a later term.
func (t *outbound) handleClearedTail(request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	if response.Success || response.NoRetryBackoff || response.Term != request.Term ||
		len(request.Entries) == 0 || response.LastLog < request.Entries[0].Index {
		return nil
	}
	if first, err := t.history.log.FirstIndex(); err == nil && first != 1 && t.history.snapshotIndex() >= response.LastLog {
		// Raft goes back to entry 1, finds none, and sends the snapshot.
		response.LastLog, response.NoRetryBackoff = 0, true
		return nil
	}
	select {
	case t.snapshotWanted <- response.LastLog:
	default:
	}
	return errClearedLog
}
