package hraft

import (
	"time"

	"github.com/hashicorp/raft"
)

const (
	// restTime is how long a follower that a commit did not need is left alone. It then takes
	// many entries with one sync. It is also the most that a stall of the others can cost extra.
	restTime = 5 * time.Millisecond
	// A follower that was sent restlessBytes is catching up, or would gain little from a rest.
	restlessBytes = 2 << 20
)

// pacedTransport lets a follower rest if its answer to an append came after the commit.
type pacedTransport struct {
	fullTransport
	commitIndex func() uint64
}

// AppendEntries implements raft.Transport.
func (t pacedTransport) AppendEntries(id raft.ServerID, address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	err := t.fullTransport.AppendEntries(id, address, request, response)
	if err != nil || !response.Success || len(request.Entries) == 0 {
		return err
	}
	last := request.Entries[len(request.Entries)-1].Index
	if t.commitIndex() >= last && !isFull(request.Entries) {
		time.Sleep(restTime)
	}
	return nil
}

func isFull(entries []*raft.Log) bool {
	return len(entries) == maxAppendEntries || dataBytes(entries) >= restlessBytes
}

func dataBytes(entries []*raft.Log) (bytes int) {
	for _, entry := range entries {
		bytes += len(entry.Data)
	}
	return bytes
}
