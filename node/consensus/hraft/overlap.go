package hraft

import (
	"errors"
	"sync/atomic"
	"time"

	metrics "github.com/hashicorp/go-metrics/compat"
	"github.com/hashicorp/raft"
)

// overlappedLog lets a leader sync an entry while its followers do, where Raft would sync
// first and send afterwards. Raft counts the leader's copy as soon as StoreLogs returns. That
// is safe because a commit also needs a follower's answer, and durableTransport holds every
// answer back until the leader's own copy is on disk.
type overlappedLog struct {
	raft.LogStore
	// needsFollowers reports whether this node leads, and cannot commit alone.
	needsFollowers func() bool
	// synced hears of each overlapped entry once it is on disk, and how long that took.
	synced  func(Stored, time.Duration)
	pending atomic.Pointer[pendingAppend]
	// free is signalled after each sync.
	free chan struct{}
}

type pendingAppend struct {
	entry raft.Log
	done  chan struct{}
	err   error
}

// IsMonotonic implements raft.MonotonicLogStore.
func (l *overlappedLog) IsMonotonic() bool { return true }

// StoreLog implements raft.LogStore.
func (l *overlappedLog) StoreLog(entry *raft.Log) error { return l.StoreLogs([]*raft.Log{entry}) }

// StoreLogs overlaps only commands. A membership change may leave the leader able to commit alone.
func (l *overlappedLog) StoreLogs(entries []*raft.Log) error {
	if err := l.settle(); err != nil {
		return err
	}
	if len(entries) != 1 || entries[0].Type != raft.LogCommand || !l.needsFollowers() {
		return l.sync(entries)
	}
	p := &pendingAppend{entry: *entries[0], done: make(chan struct{})}
	l.pending.Store(p)
	go func() {
		began := time.Now()
		if p.err = l.sync([]*raft.Log{&p.entry}); p.err == nil {
			l.synced(Stored{p.entry.Term, p.entry.Index}, time.Since(began))
			l.pending.Store(nil)
		}
		close(p.done)
	}()
	return nil
}

// sync is timed here, since Raft's own timing of a leader's append ends before the disk's does.
func (l *overlappedLog) sync(entries []*raft.Log) error {
	defer signal(l.free)
	defer metrics.MeasureSince([]string{"log", "sync"}, time.Now())
	return l.LogStore.StoreLogs(entries)
}

// awaitDurable waits until the entries that were stored, up to an index, are on disk.
func (l *overlappedLog) awaitDurable(index uint64) error {
	p := l.pending.Load()
	if p == nil || p.entry.Index > index {
		return nil
	}
	<-p.done
	return p.err
}

func (l *overlappedLog) settle() error { return l.awaitDurable(1<<64 - 1) }

// GetLog implements raft.LogStore.
func (l *overlappedLog) GetLog(index uint64, entry *raft.Log) error {
	if p := l.pending.Load(); p != nil && p.entry.Index == index {
		*entry = p.entry
		return nil
	}
	return l.LogStore.GetLog(index, entry)
}

// LastIndex implements raft.LogStore.
func (l *overlappedLog) LastIndex() (uint64, error) {
	if p := l.pending.Load(); p != nil {
		return p.entry.Index, nil
	}
	return l.LogStore.LastIndex()
}

// DeleteRange implements raft.LogStore.
func (l *overlappedLog) DeleteRange(first, last uint64) error {
	if err := l.settle(); err != nil {
		return err
	}
	return l.LogStore.DeleteRange(first, last)
}

// durableTransport keeps a follower's acceptance of entries from Raft until the leader has them on disk too.
type durableTransport struct {
	fullTransport
	log *overlappedLog
}

// AppendEntries implements raft.Transport.
func (t durableTransport) AppendEntries(id raft.ServerID, address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	err := t.fullTransport.AppendEntries(id, address, request, response)
	if err != nil || !response.Success || len(request.Entries) == 0 {
		return err
	}
	return t.log.awaitDurable(request.Entries[len(request.Entries)-1].Index)
}

// settled is a shutdown that also waits for the last append, so that the directory can be closed.
type settled struct {
	shutdown raft.Future
	log      *overlappedLog
}

func (s settled) Error() error { return errors.Join(s.shutdown.Error(), s.log.settle()) }
