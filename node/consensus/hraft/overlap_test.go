package hraft

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"
)

// slowDisk finishes an append when it is given that append's result.
type slowDisk struct {
	*raft.InmemStore
	results chan error
}

func (d slowDisk) StoreLogs(entries []*raft.Log) error {
	if err := <-d.results; err != nil {
		return err
	}
	return d.InmemStore.StoreLogs(entries)
}

// acceptingFollower has every append on disk at once.
type acceptingFollower struct{ fullTransport }

func (acceptingFollower) AppendEntries(_ raft.ServerID, _ raft.ServerAddress, _ *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	response.Success = true
	return nil
}

func inBackground(work func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	synctest.Wait()
	return done
}

func TestAFollowersAnswerWaitsForTheLeadersOwnSync(t *testing.T) {
	for _, synced := range []error{nil, errors.New("disk full")} {
		synctest.Test(t, func(t *testing.T) {
			disk := slowDisk{raft.NewInmemStore(), make(chan error)}
			log := &overlappedLog{LogStore: disk, synced: func(Stored, time.Duration) {}, needsFollowers: func() bool { return true }}
			must(t, log.StoreLog(&raft.Log{Index: 1, Data: []byte("x")}))
			var entry raft.Log
			if must(t, log.GetLog(1, &entry)); string(entry.Data) != "x" {
				t.Fatal("the entry cannot be sent before it is synced")
			}
			transport := durableTransport{acceptingFollower{}, log}
			answered := inBackground(func() error {
				return transport.AppendEntries("", "", &raft.AppendEntriesRequest{Entries: []*raft.Log{&entry}}, new(raft.AppendEntriesResponse))
			})
			if len(answered) > 0 {
				t.Fatal("Raft could commit an entry that only one disk has")
			}
			if disk.results <- synced; !errors.Is(<-answered, synced) {
				t.Fatalf("the answer does not follow the sync's result, %v", synced)
			}
		})
	}
}

func TestWhatCouldCommitWithoutAFollowerIsSyncedFirst(t *testing.T) {
	for kind, needsFollowers := range map[raft.LogType]bool{raft.LogCommand: false, raft.LogConfiguration: true} {
		synctest.Test(t, func(t *testing.T) {
			disk := slowDisk{raft.NewInmemStore(), make(chan error)}
			log := &overlappedLog{LogStore: disk, synced: func(Stored, time.Duration) {}, needsFollowers: func() bool { return needsFollowers }}
			stored := inBackground(func() error { return log.StoreLog(&raft.Log{Index: 1, Type: kind}) })
			if len(stored) > 0 {
				t.Errorf("%v was reported stored before its sync", kind)
			}
			disk.results <- nil
			must(t, <-stored)
		})
	}
}
