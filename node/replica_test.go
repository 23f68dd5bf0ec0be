package node

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net"
	"testing"

	"github.com/hashicorp/raft"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/node/store"
)

// newTestReplica returns a replica that has applied entry 1, and what it reports as fatal.
func newTestReplica(t *testing.T) (*replica, *[]error) {
	dir, err := store.Open(t.TempDir(), store.Options{Fatal: func(error) {}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dir.Close() })
	var failures []error
	r, err := newReplica(t.Context(), Config{Logger: slog.New(slog.DiscardHandler)}, dir, &net.TCPAddr{}, func(err error) { failures = append(failures, err) })
	if err != nil {
		t.Fatal(err)
	}
	r.Apply(emptyEntry(1))
	return r, &failures
}

func emptyEntry(index uint64) *raft.Log {
	return &raft.Log{Index: index, Term: 1, Data: entry.Encode(entry.Newest, entry.Time{}, nil, nil)}
}

func expectStoppedAtEntryOne(t *testing.T, r *replica, failures []error) {
	t.Helper()
	if len(failures) != 1 {
		t.Fatalf("fatal errors: %v; want one", failures)
	}
	r.Apply(emptyEntry(3))
	r.read(func(m *fsm.Machine) {
		if m.Index() != 1 {
			t.Errorf("the state is at entry %d, want 1", m.Index())
		}
	})
	if _, err := r.Snapshot(); err == nil {
		t.Error("a state with a gap can be saved as a snapshot")
	}
}

func TestAFailedRestoreStopsTheNodeAndLeavesTheState(t *testing.T) {
	r, failures := newTestReplica(t)
	var saved bytes.Buffer
	if _, err := fsm.New().Snapshot().Encode(&saved); err != nil {
		t.Fatal(err)
	}
	saved.Bytes()[saved.Len()-1] ^= 1
	err := r.Restore(io.NopCloser(&saved))
	if _, damaged := errors.AsType[*store.DamageError](err); !damaged {
		t.Errorf("got %v, want a report of damage", err)
	}
	expectStoppedAtEntryOne(t, r, *failures)
}

func TestAnEntryThatCannotBeReadStopsTheNode(t *testing.T) {
	r, failures := newTestReplica(t)
	r.Apply(&raft.Log{Index: 2, Term: 1, Data: []byte{0xff}})
	expectStoppedAtEntryOne(t, r, *failures)
}
