package hraft

import (
	"io"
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

// followerInTerm refuses everything.
type followerInTerm struct {
	fullTransport
	term uint64
}

func (f followerInTerm) AppendEntries(_ raft.ServerID, _ raft.ServerAddress, _ *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	response.Term = f.term
	return nil
}

func (f followerInTerm) InstallSnapshot(_ raft.ServerID, _ raft.ServerAddress, _ *raft.InstallSnapshotRequest, response *raft.InstallSnapshotResponse, _ io.Reader) error {
	response.Term = f.term
	return nil
}

func TestANewerTermFromAnAddressThatWasLeftIsDropped(t *testing.T) {
	for _, c := range []struct {
		address raft.ServerAddress
		term    uint64
		want    error
	}{{"old", 6, errMoved}, {"new", 6, nil}, {"old", 5, nil}} {
		transport := movedTransport{followerInTerm{term: c.term}, func(_ raft.ServerID, address raft.ServerAddress) bool { return address == "old" }}
		appended := transport.AppendEntries("a", c.address, &raft.AppendEntriesRequest{Term: 5}, new(raft.AppendEntriesResponse))
		installed := transport.InstallSnapshot("a", c.address, &raft.InstallSnapshotRequest{Term: 5}, new(raft.InstallSnapshotResponse), nil)
		if appended != c.want || installed != c.want {
			t.Errorf("term %d from %s: got %v and %v, want %v", c.term, c.address, appended, installed, c.want)
		}
	}
}
