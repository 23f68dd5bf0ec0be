package store

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"raftlist/fsm/entry"
	"raftlist/node/refusal"
	"raftlist/node/store/disk"
)

// Member is a node named in the founding record.
type Member struct {
	ID      uint64
	Address string
}

// Identity says who this node is and where it belongs.
type Identity struct {
	Node     uint64   // random, non-zero, made with the directory
	Cluster  uint64   // 0 until founded or joined
	Founders []Member // the founding record, saved with Cluster in one write
	Removed  bool     // this node was removed from its cluster
	// Version is the cluster's, as far as this node knows. It is kept as the
	// directory's format, which turns older builds away, and it never falls.
	Version entry.Version `json:"-"`
}

func (i Identity) clone() Identity {
	i.Founders = slices.Clone(i.Founders)
	return i
}

// identityRecord is the content of the identity file.
type identityRecord struct {
	Format     entry.Version
	LogBackend string
	Revision   uint64
	Boot       uint64
	Identity   Identity
	Starts     []start `json:",omitempty"` // the latest, oldest first
	// EarlierCopy is what showed the directory to be one.
	EarlierCopy string `json:",omitempty"`
}

func (r identityRecord) logStore() LogStore {
	if r.LogBackend == Bolt.library() {
		return Bolt
	}
	return WAL
}

func newIdentityRecord(logStore LogStore) identityRecord {
	return identityRecord{
		Format:     entry.Oldest,
		LogBackend: logStore.library(),
		Identity:   Identity{Node: 1 + rand.Uint64N(math.MaxUint64)},
	}
}

func readIdentity(g *guard) (identityRecord, error) {
	var record identityRecord
	content, err := disk.ReadSealed(g.path(identityFile))
	if err == nil {
		// A newer format may not fit the record, but Format is decoded regardless.
		err = json.Unmarshal(content, &record)
	}
	switch {
	case record.Format > entry.Newest:
		return record, refusal.Mark(fmt.Errorf("data directory %s has format %d and this raftlist reads up to format %d: run a newer raftlist", g.dir, record.Format, entry.Newest))
	case err != nil:
		return record, g.damage(identityFile, err)
	case record.LogBackend != record.logStore().library():
		return record, refusal.Mark(fmt.Errorf("data directory %s keeps its log in %q, which this raftlist cannot read: run a newer raftlist", g.dir, record.LogBackend))
	}
	return record, nil
}

func writeIdentity(dir string, record identityRecord) error {
	body, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return disk.ReplaceFile(filepath.Join(dir, identityFile), disk.Seal(body))
}

type identityStore struct {
	guard *guard

	writing sync.Mutex // held across the disk, which readers need not wait for
	mark    *mark

	mu     sync.Mutex
	record identityRecord
	format atomic.Uint64 // record.Format
}

func openIdentity(g *guard, mark *mark, record identityRecord) (*identityStore, error) {
	if record.Revision < mark.value.last {
		return nil, g.damage(identityFile, disk.ErrRolledBack)
	}
	s := &identityStore{guard: g, mark: mark}
	s.set(record)
	return s, nil
}

func (s *identityStore) set(record identityRecord) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record = record
	s.format.Store(uint64(record.Format))
}

func (s *identityStore) current() identityRecord {
	s.mu.Lock()
	defer s.mu.Unlock()
	record := s.record
	record.Identity = record.Identity.clone()
	record.Identity.Version = record.Format
	return record
}

func (s *identityStore) version() entry.Version { return entry.Version(s.format.Load()) }

func (s *identityStore) update(change func(*identityRecord)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	record := s.current()
	change(&record)
	record.Revision++
	return s.guard.write(identityFile, func() error {
		if err := writeIdentity(s.guard.dir, record); err != nil {
			return err
		}
		s.set(record)
		return s.mark.setSynced(markValue{last: record.Revision})
	})
}
