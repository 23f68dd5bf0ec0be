// Package rafttest has what the tests of consensus and hraft share.
package rafttest

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/raft"
)

// Patience is how long a test waits for what must happen.
const Patience = 30 * time.Second

// Eventually waits until a condition holds.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// Words is a state machine that keeps the start of every entry.
type Words struct {
	OnApply, OnRestore func() // may be nil

	mu   sync.Mutex
	list []string
}

// List returns the words in the order of their entries.
func (w *Words) List() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.list)
}

// Has reports whether a word has been applied.
func (w *Words) Has(word string) bool { return slices.Contains(w.List(), word) }

// Apply implements raft.FSM.
func (w *Words) Apply(entry *raft.Log) any {
	if w.OnApply != nil {
		w.OnApply()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.list = append(w.list, string(entry.Data[:min(len(entry.Data), 16)]))
	return nil
}

// StoreConfiguration implements raft.ConfigurationStore.
func (w *Words) StoreConfiguration(uint64, raft.Configuration) {}

// Snapshot implements raft.FSM.
func (w *Words) Snapshot() (raft.FSMSnapshot, error) { return Snapshot(w.List()), nil }

// Restore implements raft.FSM.
func (w *Words) Restore(r io.ReadCloser) error {
	if w.OnRestore != nil {
		w.OnRestore()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return json.NewDecoder(r).Decode(&w.list)
}

// Snapshot is a raft.FSMSnapshot of Words.
type Snapshot []string

func (s Snapshot) Persist(sink raft.SnapshotSink) error { return json.NewEncoder(sink).Encode(s) }
func (Snapshot) Release()                               {}

// Buffer collects a log that is written while a test reads it.
type Buffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
