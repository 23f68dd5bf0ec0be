package hraft

import (
	"errors"

	"github.com/hashicorp/raft"
)

var errMoved = errors.New("the member has a new address")

// movedTransport drops an acceptance from a member whose address changed during the append, so that Raft
// sends the entries again. Raft would read the member's record without a lock, while its main loop rewrites that.
type movedTransport struct {
	fullTransport
	hasLeft func(raft.ServerID, raft.ServerAddress) bool
}

// AppendEntries implements raft.Transport.
func (t movedTransport) AppendEntries(id raft.ServerID, address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	err := t.fullTransport.AppendEntries(id, address, request, response)
	if err == nil && response.Success && len(request.Entries) > 0 && t.hasLeft(id, address) {
		return errMoved
	}
	return err
}
