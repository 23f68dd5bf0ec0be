package hraft

import (
	"errors"
	"io"

	"github.com/hashicorp/raft"
)

var errMoved = errors.New("the member has a new address")

// movedTransport drops some answers from a member whose address changed during the call, so that Raft calls again. For an
// acceptance of entries or a newer term, Raft would read the member's record without a lock, while its main loop rewrites that.
type movedTransport struct {
	fullTransport
	hasLeft func(raft.ServerID, raft.ServerAddress) bool
}

// AppendEntries implements raft.Transport.
func (t movedTransport) AppendEntries(id raft.ServerID, address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	err := t.fullTransport.AppendEntries(id, address, request, response)
	if err == nil && (response.Success && len(request.Entries) > 0 || response.Term > request.Term) && t.hasLeft(id, address) {
		return errMoved
	}
	return err
}

// InstallSnapshot implements raft.Transport.
func (t movedTransport) InstallSnapshot(id raft.ServerID, address raft.ServerAddress, request *raft.InstallSnapshotRequest, response *raft.InstallSnapshotResponse, data io.Reader) error {
	err := t.fullTransport.InstallSnapshot(id, address, request, response, data)
	if err == nil && response.Term > request.Term && t.hasLeft(id, address) {
		return errMoved
	}
	return err
}
