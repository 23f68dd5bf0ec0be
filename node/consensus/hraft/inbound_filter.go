package hraft

import (
	"errors"
	"io"
	"slices"

	"github.com/hashicorp/raft"
)

// filter reports whether Raft should see a call, and otherwise answers it.
//
// To Raft an install replaces the whole history, entries past the snapshot too. The
// node may have acknowledged and applied those, so it must never install a
// snapshot that its own history already passes through.
func (t *inbound) filter(call raft.RPC) (pass bool) {
	switch request := call.Command.(type) {
	case *raft.AppendEntriesRequest:
		t.hear()
		if slices.Contains(request.Entries, nil) {
			call.Respond(nil, errors.New("append with a missing entry"))
			return false
		}
		skipSnapshotted(request, t.history.snapshotIndex())
	case *raft.InstallSnapshotRequest:
		t.hear()
		if t.acceptsLeader(request) && t.holds(request.LastLogIndex, request.LastLogTerm) {
			header := raft.RPCHeader{ProtocolVersion: request.ProtocolVersion}
			_, err := io.Copy(io.Discard, call.Reader)
			call.Respond(&raft.InstallSnapshotResponse{RPCHeader: header, Term: request.Term, Success: err == nil}, err)
			return false
		}
	}
	return true
}

// skipSnapshotted takes out of an append what the snapshot covers. That part is committed,
// so it matches; Raft would look for it in the log, refuse, and be sent the snapshot again.
func skipSnapshotted(request *raft.AppendEntriesRequest, snapshotIndex uint64) {
	if request.PrevLogEntry <= snapshotIndex {
		request.Entries = slices.DeleteFunc(request.Entries, func(entry *raft.Log) bool { return entry.Index <= snapshotIndex })
		request.PrevLogEntry, request.PrevLogTerm = 0, 0
	}
}

// acceptsLeader puts a heartbeat from the snapshot's sender through Raft's main
// loop. That settles the term, and shows that all earlier calls have finished.
func (t *inbound) acceptsLeader(request *raft.InstallSnapshotRequest) bool {
	answers := make(chan raft.RPCResponse, 1)
	heartbeat := &raft.AppendEntriesRequest{RPCHeader: request.RPCHeader, Term: request.Term}
	if t.enter(raft.RPC{Command: heartbeat, RespChan: answers}) != nil {
		return false
	}
	select {
	case answer := <-answers:
		response, ok := answer.Response.(*raft.AppendEntriesResponse)
		return ok && response.Success
	case <-t.ctx.Done():
		return false
	}
}

// holds looks in the log first, since compaction moves entries from there into the snapshot.
func (t *inbound) holds(index, term uint64) bool {
	var entry raft.Log
	return t.history.log.GetLog(index, &entry) == nil && entry.Term == term || index <= t.history.snapshotIndex()
}
