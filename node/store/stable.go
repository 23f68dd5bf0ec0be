package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	raftboltdb "github.com/hashicorp/raft-boltdb/v2"

	"raftlist/node/store/disk"
)

const (
	stableRecordKey = "state"
	termKey         = "CurrentTerm"
	// Raft saves a vote under these two keys, in this order.
	voteTermKey      = "LastVoteTerm"
	voteCandidateKey = "LastVoteCand"
)

// stableRecord holds every value, so one checksum covers a lost key too and
// several keys can change in one write.
type stableRecord struct {
	Revision uint64
	Values   map[string][]byte
}

// stableStore is the raft.StableStore. Reads come from memory.
type stableStore struct {
	guard   *guard
	backend *raftboltdb.BoltStore
	term    atomic.Uint64 // as saved, for those who cannot wait for the disk

	mu       sync.Mutex
	mark     *mark
	record   stableRecord
	voteTerm []byte // waits here for its candidate
}

func openStable(g *guard, mark *mark) (*stableStore, error) {
	backend, err := openBolt(g, stableFile, 0)
	if err != nil {
		return nil, err
	}
	s := &stableStore{guard: g, backend: backend, mark: mark, record: stableRecord{Values: map[string][]byte{}}}
	err = g.catch(stableFile, s.load)
	if err == nil && s.record.Revision < mark.value.last {
		err = disk.ErrRolledBack
	}
	if err != nil {
		return nil, errors.Join(g.damage(stableFile, err), backend.Close())
	}
	s.publishTerm()
	return s, nil
}

func (s *stableStore) publishTerm() {
	if value := s.record.Values[termKey]; len(value) == 8 {
		s.term.Store(binary.BigEndian.Uint64(value))
	}
}

func (s *stableStore) load() error {
	sealed, err := s.backend.Get([]byte(stableRecordKey))
	if errors.Is(err, raftboltdb.ErrKeyNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	body, err := disk.Unseal(sealed)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, &s.record)
}

// resume brings up to date a mark that a crash left behind or torn.
func (s *stableStore) resume() error {
	return s.guard.write(marksFile, func() error { return s.mark.set(markValue{last: s.record.Revision}) })
}

// Set saves a value, except that a vote's term is held back and saved with its
// candidate. A crash between the two would pair the new term with the previous
// candidate, who would then get that term's vote without a look at its log.
func (s *stableStore) Set(key, value []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if string(key) == voteTermKey {
		s.voteTerm = bytes.Clone(value)
		return nil
	}
	values := maps.Clone(s.record.Values)
	values[string(key)] = bytes.Clone(value)
	if string(key) == voteCandidateKey && s.voteTerm != nil {
		values[voteTermKey], s.voteTerm = s.voteTerm, nil
	}
	return s.guard.write(stableFile, func() error {
		return s.save(stableRecord{Revision: s.record.Revision + 1, Values: values})
	})
}

func (s *stableStore) save(record stableRecord) error {
	body, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if err := s.backend.Set([]byte(stableRecordKey), disk.Seal(body)); err != nil {
		return err
	}
	s.record = record
	s.publishTerm()
	return s.mark.setSynced(markValue{last: record.Revision})
}

// Get returns an error reading "not found", the text Raft looks for, for an unset key.
func (s *stableStore) Get(key []byte) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, ok := s.record.Values[string(key)]
	if !ok {
		return nil, raftboltdb.ErrKeyNotFound
	}
	return bytes.Clone(value), nil
}

func (s *stableStore) SetUint64(key []byte, value uint64) error {
	return s.Set(key, binary.BigEndian.AppendUint64(nil, value))
}

func (s *stableStore) GetUint64(key []byte) (uint64, error) {
	value, err := s.Get(key)
	if err != nil {
		return 0, err
	}
	if len(value) != 8 {
		return 0, fmt.Errorf("stable value %q is not a number", key)
	}
	return binary.BigEndian.Uint64(value), nil
}
