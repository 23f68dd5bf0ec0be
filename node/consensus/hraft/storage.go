package hraft

import "github.com/hashicorp/raft"

// The keys under which Raft saves its term, and the candidate that has its vote.
const (
	currentTermKey = "CurrentTerm"
	votedForKey    = "LastVoteCand"
)

// Storage is what a node keeps on disk.
type Storage struct {
	Log       Log
	Stable    raft.StableStore
	Snapshots raft.SnapshotStore
	// SnapshotIndex returns the index of the newest snapshot, or 0. It must not wait for the disk.
	SnapshotIndex func() uint64
	// BlockBytes returns the size of the blocks that the newest snapshot names, which an install sends with it.
	BlockBytes func() int64
}

// Log is a log without gaps, whose appends are on disk when they return.
type Log interface {
	raft.LogStore
	logRoom
}

// history is what the transport reads of a node's entries: the log as Raft sees it, and the snapshot's index.
type history struct {
	log           raft.LogStore
	snapshotIndex func() uint64
}

// Bootstrap writes a cluster's first log entry, unless there is a log or a snapshot already.
// Raft's own BootstrapCluster would refuse to finish after a crash between its two writes.
func Bootstrap(storage Storage, members raft.Configuration) (written bool, err error) {
	if last, err := storage.Log.LastIndex(); err != nil || last > 0 {
		return false, err
	}
	if snapshots, err := storage.Snapshots.List(); err != nil || len(snapshots) > 0 {
		return false, err
	}
	term, err := ReadUint64(storage.Stable, currentTermKey)
	if err != nil {
		return false, err
	}
	if err := storage.Stable.SetUint64([]byte(currentTermKey), max(term, 1)); err != nil {
		return false, err
	}
	return true, storage.Log.StoreLog(&raft.Log{Index: 1, Term: 1, Type: raft.LogConfiguration, Data: raft.EncodeConfiguration(members)})
}

// ReadUint64 reads a missing key as 0, telling it by its text as Raft does.
func ReadUint64(stable raft.StableStore, key string) (uint64, error) {
	value, err := stable.GetUint64([]byte(key))
	if err != nil && err.Error() == "not found" {
		return 0, nil
	}
	return value, err
}

// singleVotes keeps Raft from granting a term's vote again. It would do that, without
// a look at the log, for any candidate at the same address, and addresses can change hands.
type singleVotes struct{ raft.StableStore }

// Get implements raft.StableStore.
func (s singleVotes) Get(key []byte) ([]byte, error) {
	value, err := s.StableStore.Get(key)
	if err == nil && string(key) == votedForKey {
		value = []byte("a candidate that does not ask again")
	}
	return value, err
}
