package write

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/fsm/entry"
	"raftlist/node/consensus/hraft"
	"raftlist/node/link"
	"raftlist/node/replica"
	"raftlist/node/write/outbox"
)

// heldLog has a window of three, and syncs or ends an entry when the test says so.
type heldLog struct {
	entries chan heldEntry
	synced  chan struct{}
}

type heldEntry struct {
	data []byte
	end  chan error
}

func (heldLog) AwaitApplied() error { return nil }
func (heldLog) Window() int         { return 3 }

func (l heldLog) NextSync() <-chan struct{} { return l.synced }

func (l heldLog) Append(data []byte) Appended {
	e := heldEntry{data, make(chan error, 1)}
	l.entries <- e
	return func() error { return <-e.end }
}

// noDisk is a data directory and a block store that keep nothing.
type noDisk struct {
	replica.Dir
	replica.Blocks
}

func (noDisk) RaiseVersion(entry.Version) error { return nil }
func (noDisk) SealedBytes() int64               { return 0 }

// windowConn keeps the windows that it is told.
type windowConn struct {
	idleConn
	told []byte
}

func (c *windowConn) Send(kind byte, payload []byte) error {
	if kind == link.Window {
		c.told = append(c.told, payload...)
	}
	return nil
}

// windowed is a proposer at work, whose own first batch and five of a follower's were waiting for it.
type windowed struct {
	heldLog
	follower windowConn
	took     []time.Duration
	returned chan struct{}
}

func startWindowed(t *testing.T, version entry.Version) *windowed {
	w := &windowed{heldLog: heldLog{make(chan heldEntry, 8), make(chan struct{})}, follower: windowConn{idleConn: idleConn{node: 2}}, returned: make(chan struct{})}
	box, followers := outbox.New(1, 1, entry.Profile{}), NewFollowers()
	state := replica.New(t.Context(), replica.Config{Self: 1, Boot: 1, Dir: noDisk{}, Blocks: noDisk{}, Outbox: box, Followers: followers})
	state.StoreConfiguration(1, raft.Configuration{Servers: []raft.Server{{ID: hraft.ServerID(1)}, {ID: hraft.ServerID(2)}}})
	state.Apply(&raft.Log{Index: 2, Term: 1, Data: entry.Encode(version, entry.Time{}, nil, nil)})
	followers.Add(&w.follower)
	for ahead := range 5 {
		b := batchOf(2, 1, uint64(2+ahead), ahead)
		b.Encoded = (&entry.Batch{ID: b.ID, Ahead: ahead}).Encode()
		followers.Receive(&w.follower, b)
	}
	p := Proposer{Self: 1, Log: w, Replica: state, Outbox: box, Followers: followers, Version: func() entry.Version { return version },
		Throttle: func(_ int, took time.Duration, _ int64) time.Duration {
			w.took = append(w.took, took)
			return 0
		}}
	go func(ctx context.Context) {
		defer close(w.returned)
		p.Run(ctx)
	}(t.Context())
	return w
}

// expect takes the new entries, which must end with these batches of the follower.
func (w *windowed) expect(t *testing.T, want ...uint64) (entries []heldEntry) {
	t.Helper()
	var got []uint64
	for synctest.Wait(); len(w.entries) > 0; {
		held := <-w.entries
		t.Cleanup(func() { close(held.end) })
		e, err := entry.Decode(held.data)
		if err != nil {
			t.Fatal(err)
		}
		entries, got = append(entries, held), append(got, e.Batches[len(e.Batches)-1].ID.Seq)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("new entries have the batches %v, want %v", got, want)
	}
	return entries
}

func TestAProposerFillsItsWindowInOrderAndStopsAtAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := startWindowed(t, entry.Newest)
		close(w.synced)
		entries := w.expect(t, 2, 3, 4)
		if !slices.Equal(w.follower.told, []byte{3}) {
			t.Errorf("the follower was told the windows %v", w.follower.told)
		}
		time.Sleep(time.Second)
		entries[0].end <- nil
		w.expect(t, 5)
		entries[1].end <- nil
		w.expect(t, 6)
		if want := []time.Duration{time.Second, time.Second / 2}; !slices.Equal(w.took, want) {
			t.Errorf("writers would pause for entries that took %v, want %v", w.took, want)
		}
		entries[2].end <- errors.New("deposed")
		<-w.returned
	})
}

func TestAnEntryWaitsForTheSyncOfTheOneBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := startWindowed(t, entry.Newest)
		first := w.expect(t, 2)[0]
		w.synced <- struct{}{}
		second := w.expect(t, 3)[0]
		first.end <- nil
		w.expect(t)
		second.end <- nil // An entry that has landed was synced, even if nothing said so.
		w.expect(t, 4)[0].end <- errors.New("deposed before the sync")
		<-w.returned
	})
}

func TestVersionOneHasOneEntryInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := startWindowed(t, entry.Oldest)
		w.expect(t, 2)[0].end <- nil
		w.expect(t, 3)
		if len(w.follower.told) > 0 {
			t.Errorf("the follower was told the windows %v", w.follower.told)
		}
	})
}
