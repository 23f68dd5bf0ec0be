package replica

import (
	"bytes"
	"context"
	"errors"
	"io"
	"testing"

	"github.com/hashicorp/raft"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/node/store"
	"raftlist/node/write/outbox"
)

// newTestReplica returns a replica that has applied entry 1, its outbox, and what it reports as fatal.
func newTestReplica(t *testing.T) (*Replica, *outbox.Outbox, *[]error) {
	dir, err := store.Open(t.TempDir(), store.Options{Fatal: func(error) {}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dir.Close() })
	var failures []error
	self := dir.Identity().Node
	box, others := outbox.New(self, dir.Boot(), entry.Profile{}), &listener{}
	r := New(t.Context(), Config{Self: self, Boot: dir.Boot(), Dir: dir, Blocks: dir.Blocks(), Outbox: box, Followers: others, Subscribers: others,
		Fatal: func(err error) { failures = append(failures, err) }})
	r.Apply(emptyEntry(1))
	return r, box, &failures
}

func emptyEntry(index uint64) *raft.Log {
	return &raft.Log{Index: index, Term: 1, Data: entry.Encode(entry.Newest, entry.Time{}, nil, nil)}
}

func expectStoppedAtEntryOne(t *testing.T, r *Replica, failures []error) {
	t.Helper()
	if len(failures) != 1 {
		t.Fatalf("fatal errors: %v; want one", failures)
	}
	r.Apply(emptyEntry(3))
	if index := r.Summary().Index; index != 1 {
		t.Errorf("the state is at entry %d, want 1", index)
	}
	if _, err := r.Snapshot(); err == nil {
		t.Error("a state with a gap can be saved as a snapshot")
	}
}

func TestAFailedRestoreStopsTheNodeAndShowsNoState(t *testing.T) {
	r, _, failures := newTestReplica(t)
	var saved bytes.Buffer
	if _, err := fsm.New().Snapshot().Encode(&saved); err != nil {
		t.Fatal(err)
	}
	saved.Bytes()[saved.Len()-1] ^= 1
	err := r.Restore(io.NopCloser(&saved))
	if _, damaged := errors.AsType[*store.DamageError](err); !damaged {
		t.Errorf("got %v, want a report of damage", err)
	}
	ended, end := context.WithCancel(t.Context())
	end()
	if _, ok := r.LockWithin(ended); ok {
		t.Error("a read can go ahead without a state")
	}
	expectStoppedAtEntryOne(t, r, *failures)
}

func TestAnEntryThatCannotBeReadStopsTheNode(t *testing.T) {
	r, _, failures := newTestReplica(t)
	r.Apply(&raft.Log{Index: 2, Term: 1, Data: []byte{0xff}})
	expectStoppedAtEntryOne(t, r, *failures)
}
