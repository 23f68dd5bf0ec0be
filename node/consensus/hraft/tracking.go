package hraft

import (
	"io"

	"github.com/hashicorp/raft"
)

// trackedTransport tells progress of a leader's calls.
type trackedTransport struct {
	fullTransport
	progress *progress
	log      raft.LogStore
	votes    func(raft.ServerID) bool
}

// AppendEntries implements raft.Transport.
func (t trackedTransport) AppendEntries(id raft.ServerID, address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	commit, last := request.LeaderCommitIndex, request.PrevLogEntry+uint64(len(request.Entries))
	heartbeat := last == 0
	if !heartbeat && t.progress.appending(id, request.PrevLogEntry, commit) && t.hasUncommitted(commit) && isFull(request.Entries) {
		// A commit may be waiting for this follower. It does not stop to apply entries that it takes for uncommitted.
		request.LeaderCommitIndex = min(commit, request.PrevLogEntry)
	}
	err := t.fullTransport.AppendEntries(id, address, request, response)
	switch {
	case err != nil:
	case heartbeat || !response.Success:
		t.progress.answered(id)
	default:
		t.progress.appended(id, last, dataBytes(request.Entries), func() bool { return t.votes(id) })
	}
	return err
}

func (t trackedTransport) hasUncommitted(commit uint64) bool {
	last, err := t.log.LastIndex()
	return err == nil && last > commit
}

// InstallSnapshot implements raft.Transport.
func (t trackedTransport) InstallSnapshot(id raft.ServerID, address raft.ServerAddress, request *raft.InstallSnapshotRequest, response *raft.InstallSnapshotResponse, data io.Reader) error {
	t.progress.installing(id, request.LastLogIndex)
	return t.fullTransport.InstallSnapshot(id, address, request, response, data)
}
