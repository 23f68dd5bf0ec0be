package peer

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

// InstallSnapshot first waits for the follower to be reachable, for the reason
// AppendEntries retries: the data itself can be read only once. If the snapshot is
// of no use by then, the call fails, and Raft comes back with the newest.
func (t *Transport) InstallSnapshot(id raft.ServerID, address raft.ServerAddress, request *raft.InstallSnapshotRequest, response *raft.InstallSnapshotResponse, data io.Reader) error {
	outdated := false
	err := t.persist(id, address, request.Term, func() error {
		err := t.port.knock(t.port.ctx, NodeID(id), string(address))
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
	restoreTime := time.Duration(request.Size/slowestRestoreBytes) * time.Second
	return t.NetworkTransport.InstallSnapshot(id, snapshotLane.extended(restoreTime).route(id, address), request, response, data)
}

// extended is a lane with more patience.
func (l lane) extended(by time.Duration) lane { return l + lane(by.String()) }

// isOutdated reports whether a follower that installed this snapshot would need another.
func (t *Transport) isOutdated(snapshot uint64) bool {
	first, err := t.held.Log.FirstIndex()
	return err == nil && snapshot < t.held.SnapshotIndex() && (first == 0 || first > snapshot)
}

// SnapshotsWanted yields a log index when a follower is stuck until this node has
// a snapshot that reaches the index, and a log that lacks entry 1.
func (t *Transport) SnapshotsWanted() <-chan uint64 { return t.wanted }

// rescue looks after a follower of the first release whose install has cleared a tail that went past
// the snapshot. Its Raft remembers the tail's end, and refuses every entry up to there. The refusal
// shows that by itself: one for a mismatch asks for no backoff, and one for a stale term names a later term.
func (t *Transport) rescue(request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	if response.Success || response.NoRetryBackoff || response.Term != request.Term ||
		len(request.Entries) == 0 || response.LastLog < request.Entries[0].Index {
		return nil
	}
	if first, err := t.held.Log.FirstIndex(); err == nil && first != 1 && t.held.SnapshotIndex() >= response.LastLog {
		// Raft goes back to entry 1, finds none, and sends the snapshot.
		response.LastLog, response.NoRetryBackoff = 0, true
		return nil
	}
	select {
	case t.wanted <- response.LastLog:
	default:
	}
	return errClearedLog
}
