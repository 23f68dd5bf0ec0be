package hraft

import (
	"testing"

	"github.com/hashicorp/raft"
)

func TestAnAcceptanceFromAnAddressThatWasLeftIsDropped(t *testing.T) {
	transport := movedTransport{acceptingFollower{}, func(_ raft.ServerID, address raft.ServerAddress) bool { return address == "old" }}
	for _, c := range []struct {
		address raft.ServerAddress
		entries []*raft.Log
		want    error
	}{{"old", []*raft.Log{{}}, errMoved}, {"new", []*raft.Log{{}}, nil}, {"old", nil, nil}} {
		if err := transport.AppendEntries("a", c.address, &raft.AppendEntriesRequest{Entries: c.entries}, new(raft.AppendEntriesResponse)); err != c.want {
			t.Errorf("%d entries to %s: got %v, want %v", len(c.entries), c.address, err, c.want)
		}
	}
}
