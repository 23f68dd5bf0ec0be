package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"
)

// watchedBackend lets a test count, delay or fail the calls to a back end.
type watchedBackend struct {
	logBackend
	before func(call string) error
}

func (b watchedBackend) GetLog(index uint64, entry *raft.Log) error {
	if err := b.before("get"); err != nil {
		return err
	}
	return b.logBackend.GetLog(index, entry)
}

func (b watchedBackend) StoreLogs(entries []*raft.Log) error {
	if err := b.before("store"); err != nil {
		return err
	}
	return b.logBackend.StoreLogs(entries)
}

func (b watchedBackend) DeleteRange(from, to uint64) error {
	if err := b.before("delete"); err != nil {
		return err
	}
	return b.logBackend.DeleteRange(from, to)
}

func watch(d *Dir, before func(call string) error) {
	d.log.backend = watchedBackend{d.log.backend, before}
}

func readLog(t testing.TB, log *Log) []*raft.Log {
	t.Helper()
	var all []*raft.Log
	first, _ := log.FirstIndex()
	last, _ := log.LastIndex()
	for index := first; index != 0 && index <= last; index++ {
		entry := &raft.Log{}
		must(t, log.GetLog(index, entry))
		entry.AppendedAt = entry.AppendedAt.UTC()
		all = append(all, entry)
	}
	return all
}

func wantLog(t *testing.T, d *Dir, want []*raft.Log) {
	t.Helper()
	if got := readLog(t, d.Log()); len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
		t.Fatalf("the log holds %d entries %v that differ from the %d wanted", len(got), d.log.span(), len(want))
	}
}

func TestEntriesComeBackAsGivenAndAreNotAltered(t *testing.T) {
	d := open(t, t.TempDir())
	made := func() []*raft.Log {
		return append(entries(1, 1, 1), &raft.Log{Index: 2, Term: 1, Type: raft.LogNoop, Extensions: []byte("own spare")[:3]})
	}
	given := made()
	must(t, d.Log().StoreLogs(given))
	if !reflect.DeepEqual(given, made()) || string(given[1].Extensions[:9]) != "own spare" {
		t.Fatal("the caller's entries were altered")
	}
	wantLog(t, d, made())
	wantLog(t, reopen(t, d), made())
}

// Each round ends in a power loss that leaves the mark as any of the values
// written since its last sync, or torn.
func TestRandomHistoriesNeverRaiseAFalseAlarm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	d := open(t, t.TempDir())
	var model []*raft.Log
	var snapshot uint64
	next := func() uint64 {
		if len(model) == 0 {
			return snapshot + 1
		}
		return model[len(model)-1].Index + 1
	}
	for term := uint64(1); term <= 40; term++ {
		switch unsaved := int(next() - 1 - snapshot); {
		case term%7 == 0: // install a snapshot
			snapshot = next() + 5
			saveSnapshot(t, d, snapshot, term)
			must(t, d.Log().DeleteRange(0, snapshot))
			model = nil
		case unsaved > 0 && random.IntN(2) == 0: // compact
			covered := model[len(model)-1-random.IntN(unsaved)]
			snapshot = covered.Index
			saveSnapshot(t, d, snapshot, covered.Term)
			must(t, d.Log().DeleteRange(0, snapshot))
			model = model[slices.Index(model, covered)+1:]
		case unsaved > 0: // truncate
			keep := len(model) - 1 - random.IntN(unsaved)
			must(t, d.Log().DeleteRange(model[keep].Index, next()-1))
			model = model[:keep]
		}
		path := d.guard.path(marksFile)
		torn := readFile(t, path)
		torn[d.marks.log.offset+15]++
		outcomes := [][]byte{torn, readFile(t, path)}
		for range random.IntN(3) {
			added := entries(next(), next()+random.Uint64N(60), term)
			must(t, d.Log().StoreLogs(added))
			model = append(model, added...)
			outcomes = append(outcomes, readFile(t, path))
		}
		wantLog(t, d, model)
		must(t, d.Close())
		must(t, os.WriteFile(path, outcomes[random.IntN(len(outcomes))], 0o600))
		d = open(t, d.path)
		wantLog(t, d, model)
	}
}

func TestCrashDuringADeletionLeavesADirectoryThatOpens(t *testing.T) {
	const last = 3 * deleteChunkEntries
	for name, c := range map[string]struct {
		snapshot position
		deleted  span
		want     span
	}{
		"compaction":                 {position{1, last - 9}, span{1, last - 9}, span{deleteChunkEntries + 1, last}},
		"truncation":                 {position{1, 5}, span{10, last}, span{1, last - deleteChunkEntries}},
		"install past the log":       {position{2, last + 9}, span{1, last}, span{}},
		"install over another's log": {position{2, deleteChunkEntries}, span{1, last}, span{}},
	} {
		t.Run(name, func(t *testing.T) {
			d := openWith(t, t.TempDir(), nil)
			must(t, d.Log().StoreLogs(entries(1, last, 1)))
			saveSnapshot(t, d, c.snapshot.index, c.snapshot.term)
			d.log.chunkEntries = deleteChunkEntries
			chunks := 0
			watch(d, func(string) error {
				if chunks++; chunks == 2 {
					return syscall.EIO
				}
				return nil
			})
			wantText(t, d.Log().DeleteRange(c.deleted.first, c.deleted.last), "cannot write")
			d = reopen(t, d)
			if got := d.log.span(); got != c.want {
				t.Fatalf("the log holds %v, want %v", got, c.want)
			}
			next := max(c.want.last, c.snapshot.index) + 1
			must(t, d.Log().StoreLogs(entries(next, next, 2)))
			reopen(t, d)
		})
	}
}

func TestGapsAreRefused(t *testing.T) {
	d := openWith(t, t.TempDir(), nil)
	must(t, d.Log().StoreLogs(entries(1, 5, 1)))
	wantText(t, d.Log().DeleteRange(2, 3), "gap")
	must(t, d.Log().DeleteRange(1, 2))
	wantText(t, d.Log().StoreLogs(entries(7, 7, 1)), "cannot follow")
	must(t, d.Close())
	wantRefused(t, d.path, tested.file()) // no snapshot covers the deleted prefix
}

func TestRecentEntriesAreReadFromMemory(t *testing.T) {
	d := open(t, t.TempDir())
	reads := 0
	watch(d, func(call string) error {
		if call == "get" {
			reads++
		}
		return nil
	})
	stored := entries(1, cacheEntries+3, 1)
	must(t, d.Log().StoreLogs(stored))
	wantLog(t, d, stored)
	if reads != 3 {
		t.Fatalf("%d reads reached the back end, want the 3 oldest", reads)
	}
}

func TestCacheIsBoundedInBytes(t *testing.T) {
	cache, data := &entryCache{}, make([]byte, cacheBytes/4)
	for index := range uint64(10) {
		cache.add(&raft.Log{Index: index + 1, Data: data})
	}
	if cache.first != 7 || cache.count != 4 || cache.ring[6].Data != nil {
		t.Fatalf("the cache holds %d entries from %d", cache.count, cache.first)
	}
}

func TestReadOvertakenByADeletionIsNotDamage(t *testing.T) {
	d := open(t, t.TempDir())
	must(t, d.Log().StoreLogs(entries(1, 5, 1)))
	d = reopen(t, d)
	deleted := false
	watch(d, func(string) error {
		if deleted {
			return nil
		}
		deleted = true
		return d.Log().DeleteRange(1, 2)
	})
	if err := d.Log().GetLog(1, &raft.Log{}); !errors.Is(err, raft.ErrLogNotFound) {
		t.Fatalf("GetLog gives %v", err)
	}
}

func TestAppendWaitsForOneChunkOfACompaction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := open(t, t.TempDir())
		const last = 3*deleteChunkEntries + 1
		must(t, d.Log().StoreLogs(entries(1, last, 1)))
		saveSnapshot(t, d, last-1, 1)
		d.log.chunkEntries = deleteChunkEntries
		var calls []string
		var appender sync.WaitGroup
		watch(d, func(call string) error {
			if calls = append(calls, call); len(calls) == 1 {
				appender.Go(func() { must(t, d.Log().StoreLogs(entries(last+1, last+1, 1))) })
				synctest.Wait()
			}
			return nil
		})
		must(t, d.Log().DeleteRange(1, last-1))
		appender.Wait()
		if want := []string{"delete", "store", "delete", "delete"}; !slices.Equal(calls, want) {
			t.Fatalf("calls %v, want %v", calls, want)
		}
		wantLog(t, reopen(t, d), entries(last, last+1, 1))
	})
}

func TestFailedWriteIsFatalOnceAndEndsAllWrites(t *testing.T) {
	fatal := make(chan error, 3)
	d := openWith(t, t.TempDir(), func(err error) { fatal <- err })
	watch(d, func(string) error { return syscall.ENOSPC })
	wantText(t, d.Log().StoreLogs(entries(1, 1, 1)), tested.file())
	wantText(t, d.Stable().SetUint64([]byte("CurrentTerm"), 1), tested.file())
	if len(fatal) != 1 || !errors.Is(<-fatal, syscall.ENOSPC) {
		t.Fatal("want one call of Fatal, with the cause")
	}
}

func TestHungWriteIsFatalButSlowWritesAreNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fatal := make(chan error, 1)
		d := openWith(t, t.TempDir(), func(err error) { fatal <- err })
		delay := (hungSeconds - 1) * time.Second
		watch(d, func(string) error { time.Sleep(delay); return nil })
		for _, entry := range entries(1, 3, 1) {
			must(t, d.Log().StoreLog(entry))
		}
		time.Sleep(time.Minute)
		if len(fatal) != 0 {
			t.Fatal(<-fatal)
		}
		delay = (hungSeconds + 2) * time.Second
		_ = d.Log().StoreLogs(entries(4, 4, 1))
		wantText(t, <-fatal, tested.file(), "hung")
	})
}

func TestLargestEntriesComeBack(t *testing.T) {
	d := open(t, t.TempDir())
	stored := entries(1, 3, 1)
	stored[1].Data = bytes.Repeat([]byte("0123456789"), 4<<20)
	must(t, d.Log().StoreLogs(stored[:2]))
	must(t, d.Log().StoreLogs(stored[2:]))
	wantLog(t, reopen(t, d), stored)
}

func BenchmarkAppend(b *testing.B) {
	for _, size := range []int{200, 50_000} {
		b.Run(fmt.Sprint(tested, "/", size), func(b *testing.B) {
			log, data := open(b, b.TempDir()).Log(), make([]byte, size)
			b.ReportAllocs()
			for index := uint64(1); b.Loop(); index++ {
				must(b, log.StoreLog(&raft.Log{Index: index, Term: 1, Data: data}))
			}
		})
	}
}

// counter is a state machine that counts its entries.
type counter struct{ applied byte }

func (c *counter) Apply(*raft.Log) any                 { c.applied++; return c.applied }
func (c *counter) Snapshot() (raft.FSMSnapshot, error) { return &counter{c.applied}, nil }
func (c *counter) Release()                            {}

func (c *counter) Restore(source io.ReadCloser) error {
	content, err := io.ReadAll(source)
	c.applied = content[0]
	return err
}

func (c *counter) Persist(sink raft.SnapshotSink) error {
	_, err := sink.Write([]byte{c.applied})
	return errors.Join(err, sink.Close())
}

func TestRaftRunsOnTheDirectoryAcrossRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := t.TempDir()
		for round := range byte(3) {
			d, err := Open(path, Options{LogStore: tested, Logger: slog.Default(), Fatal: func(err error) { t.Error(err) }})
			must(t, err)
			config := raft.DefaultConfig()
			config.LocalID, config.LogOutput, config.TrailingLogs = "1", io.Discard, uint64(round)
			address, transport := raft.NewInmemTransport("")
			node, err := raft.NewRaft(config, &counter{}, d.Log(), d.Stable(), d.Snapshots(), transport)
			must(t, err)
			if round == 0 {
				must(t, node.BootstrapCluster(raft.Configuration{Servers: []raft.Server{{ID: "1", Address: address}}}).Error())
			}
			<-node.LeaderCh()
			must(t, node.Apply(nil, 0).Error())
			must(t, node.Snapshot().Error())
			applied := node.Apply(nil, 0)
			must(t, applied.Error())
			if applied.Response() != 2*(round+1) {
				t.Errorf("round %d counts %v entries", round, applied.Response())
			}
			must(t, node.Shutdown().Error())
			must(t, d.Close())
		}
	})
}
