package store

import (
	"fmt"
	"sync"

	"github.com/hashicorp/raft"
)

// span is a run of indexes, both ends included. The zero value is empty.
type span struct{ first, last uint64 }

func (s span) empty() bool { return s.last == 0 }

func (s span) holds(index uint64) bool { return !s.empty() && s.first <= index && index <= s.last }

// Log is the Raft log: a back end with checksums, a high-water mark and a cache
// of recent entries. It has no gaps.
type Log struct {
	guard   *guard
	file    string
	backend logBackend
	// chunkEntries is the most that the back end deletes in one call.
	chunkEntries uint64

	// turn is the writers' lock. Unlike a mutex, a channel hands over in order
	// of arrival, so an append waits for at most one chunk of a compaction.
	turn chan struct{}
	mark *mark

	mu        sync.RWMutex // never held across the disk
	stored    span
	deletions uint64
	cache     entryCache
	sizes     logSizes
}

var (
	_ raft.LogStore          = (*Log)(nil)
	_ raft.MonotonicLogStore = (*Log)(nil)
)

func newLog(g *guard, file string, backend logBackend, mark *mark, chunkEntries uint64) *Log {
	return &Log{guard: g, file: file, backend: backend, mark: mark, chunkEntries: chunkEntries, turn: make(chan struct{}, 1)}
}

// IsMonotonic makes Raft clear the log after it installs a snapshot.
func (l *Log) IsMonotonic() bool { return true }

// FirstIndex returns the oldest entry's index, or 0 if there is none.
func (l *Log) FirstIndex() (uint64, error) { return l.span().first, nil }

// LastIndex returns the newest entry's index, or 0 if there is none.
func (l *Log) LastIndex() (uint64, error) { return l.span().last, nil }

func (l *Log) span() span {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.stored
}

// GetLog reads one entry. Its data may be shared and must not be changed.
func (l *Log) GetLog(index uint64, entry *raft.Log) error {
	for {
		l.mu.RLock()
		cached, hit := l.cache.get(index)
		stored, deletions := l.stored, l.deletions
		l.mu.RUnlock()
		if hit {
			*entry = cached
			return nil
		}
		if !stored.holds(index) {
			return raft.ErrLogNotFound
		}
		err := l.read(index, entry)
		if err == nil {
			return nil
		}
		// A deletion that overtook the read is the only excuse for its failure.
		if l.guard.panicked.Load() || !l.deletedSince(deletions) {
			return l.guard.fail(err)
		}
	}
}

func (l *Log) deletedSince(deletions uint64) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.deletions != deletions
}

func (l *Log) read(index uint64, entry *raft.Log) error {
	// A fresh entry, since decoding would reuse buffers that the cache may share.
	var found raft.Log
	err := l.guard.catch(l.file, func() error { return l.backend.GetLog(index, &found) })
	if err == nil {
		err = unsealEntry(&found, index)
	}
	if err != nil {
		return l.guard.damage(l.file, fmt.Errorf("entry %d: %w", index, err))
	}
	*entry = found
	return nil
}

// StoreLog appends one entry.
func (l *Log) StoreLog(entry *raft.Log) error { return l.StoreLogs([]*raft.Log{entry}) }

// StoreLogs appends entries and returns once they are synced. It keeps their
// data, which must not be changed afterwards.
func (l *Log) StoreLogs(entries []*raft.Log) error {
	if len(entries) == 0 {
		return nil
	}
	sealed := sealEntries(entries)
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	grown, err := l.span().extend(entries)
	if err != nil {
		// Raft has lost track of the log, and only a restart makes it look again.
		return l.guard.fail(fmt.Errorf("cannot append to %s: %w; start the node again", l.guard.path(l.file), err))
	}
	return l.guard.write(l.file, func() error {
		if err := l.backend.StoreLogs(sealed); err != nil {
			return err
		}
		// During a compaction the mark's first index is ahead of the log's.
		claim := markValue{first: max(grown.first, l.mark.value.first), last: grown.last, term: entries[len(entries)-1].Term}
		if err := l.mark.set(claim); err != nil {
			return err
		}
		l.publish(grown, entries)
		return nil
	})
}

func (s span) extend(entries []*raft.Log) (span, error) {
	if s.empty() {
		s.first = max(entries[0].Index, 1)
		s.last = s.first - 1
	}
	for _, entry := range entries {
		if entry.Index != s.last+1 {
			return s, fmt.Errorf("entry %d cannot follow entry %d", entry.Index, s.last)
		}
		s.last++
	}
	return s, nil
}

func (l *Log) publish(grown span, entries []*raft.Log) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stored = grown
	for _, entry := range entries {
		l.cache.add(entry)
		l.sizes.add(entry)
	}
}
