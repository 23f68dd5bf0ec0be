package blocks

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"raftlist/fsm/block"
)

const (
	testCapacity   = 64 << 20
	testTableBytes = testCapacity / 256
	testBlockBytes = 8 << 10
)

// fixture is a store, with the blocks that it must have.
type fixture struct {
	*Store
	t       *testing.T
	path    string
	refs    []block.Ref
	damage  chan error
	disk    sync.RWMutex // holding it stalls the disk
	failure atomic.Pointer[error]
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, path: filepath.Join(t.TempDir(), "blocks"), damage: make(chan error, 2)}
	f.must(f.open())
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) guard(operation func() error) error {
	f.disk.RLock()
	defer f.disk.RUnlock()
	if failure := f.failure.Load(); failure != nil {
		return *failure
	}
	return operation()
}

func (f *fixture) open() error {
	s, err := Open(f.path, f.refs, Options{Guard: f.guard, Damaged: func(err error) { f.damage <- err },
		CapacityBytes: func() int64 { return testCapacity }, CacheBytes: 16 * testBlockBytes})
	if err == nil {
		f.Store = s
		f.t.Cleanup(func() { f.must(s.Close()) })
	}
	return err
}

func (f *fixture) reopen() {
	f.t.Helper()
	f.must(f.Close())
	f.must(f.open())
}

func contentOf(id uint64, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(id), byte(id >> 8)}).Read(content)
	return content
}

func (f *fixture) write(count, size int) {
	for range count {
		content := contentOf(f.NextID(), size)
		f.refs = append(f.refs, f.Write([][]byte{content[:size/3], content[size/3:]}))
		clear(content)
	}
}

func (f *fixture) fill(count int) {
	f.write(count, testBlockBytes)
	f.must(f.Sync())
}

func (f *fixture) forget(keep func(id uint64) bool) {
	f.refs = slices.DeleteFunc(f.refs, func(ref block.Ref) bool { return !keep(ref.ID) })
}

func (f *fixture) sweep(keep func(id uint64) bool) {
	f.forget(keep)
	f.Sweep(keep)
}

func (f *fixture) check() {
	f.t.Helper()
	for _, ref := range f.refs {
		f.Expect(ref)
		if content := f.Read(ref); !bytes.Equal(content, contentOf(ref.ID, int(ref.Bytes))) {
			f.t.Fatalf("block %d has changed", ref.ID)
		}
	}
}

func (f *fixture) files(pattern string) []string {
	names, err := filepath.Glob(filepath.Join(f.path, pattern))
	f.must(err)
	return names
}

func (f *fixture) await(what string, condition func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("still waiting for %s: %+v", what, f.Usage())
		}
	}
}

func TestBlocksOfAnySizeComeBack(t *testing.T) {
	f := newFixture(t)
	f.must(f.Sync())
	if _, err := os.Stat(f.path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an empty store has a folder: %v", err)
	}
	for _, size := range []int{0, 1, partBytes - 1, partBytes, 2*partBytes + 1, 100} {
		f.write(1, size)
		f.check()
	}
	f.must(f.Sync())
	f.check()
	f.reopen()
	f.check()
	for _, name := range append(f.files("*"), f.path) {
		info, err := os.Stat(name)
		if f.must(err); info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}

func TestOpeningDropsWhatIsNotNamedWithoutReadingTheRest(t *testing.T) {
	f := newFixture(t)
	f.fill(320)
	next := f.NextID()
	f.forget(func(id uint64) bool { return id > 64 && id <= 128 })
	f.reopen()
	if stats := f.Usage(); stats.Stored != 64 || stats.FileBytes > stats.StoredBytes*21/20 || stats.ReadBytes+stats.WrittenBytes > 0 || f.NextID() != next {
		t.Errorf("got %+v, and ID %d after %d", stats, f.NextID(), next)
	}
	f.reopen()
	f.fill(10)
	f.check()
	f.refs = nil
	if f.reopen(); len(f.files("*")) > 0 {
		t.Errorf("%v are left", f.files("*"))
	}
}

func TestADrainedQueueIsFreedWithoutARewrite(t *testing.T) {
	f := newFixture(t)
	for range 4 {
		from := f.NextID()
		f.fill(64)
		f.sweep(func(id uint64) bool { return id >= from })
		f.check()
	}
	f.sweep(func(uint64) bool { return false })
	f.await("the tables to go", func() bool { return len(f.files("*.sst")) == 0 && f.Usage().FileBytes == 0 })
	if stats := f.Usage(); f.reclaimer.rewrittenBytes.Load() > 0 || stats.StoredBytes > 0 || stats.Sealed != 256 || stats.Deleted != 256 || stats.WrittenBytes > 256*testBlockBytes*21/20 {
		t.Errorf("got %+v", stats)
	}
}

func TestScatteredSurvivorsAreGatheredWhileOthersReadAndWrite(t *testing.T) {
	f := newFixture(t)
	f.fill(640)
	f.sweep(func(id uint64) bool { return id%10 == 0 || id > 640 })
	f.await("the space", func() bool {
		f.write(1, 100)
		f.check()
		stats := f.Usage()
		return stats.FileBytes < stats.StoredBytes*11/10 && len(f.files("*.sst")) <= 4
	})
	if stats := f.Usage(); f.reclaimer.rewrittenBytes.Load() > 64*testBlockBytes*11/10 {
		t.Errorf("survivors were rewritten more than once: %+v", stats)
	}
	f.must(f.Sync())
	f.reopen()
	f.check()
}

func TestGarbageStaysWithinItsBudget(t *testing.T) {
	f := newFixture(t)
	f.fill(640)
	f.sweep(func(id uint64) bool { return id%2 == 0 })
	f.await("the space", func() bool {
		stats := f.Usage()
		return stats.FileBytes <= stats.StoredBytes*6/5+testCapacity/64
	})
	f.check()
}

func (f *fixture) awaitReadAhead() {
	f.await("the read ahead", func() bool {
		f.reader.mu.Lock()
		defer f.reader.mu.Unlock()
		return f.reader.expectedBytes == 0
	})
}

func TestReadingAheadSparesTheWaitWithinABoundedCache(t *testing.T) {
	f := newFixture(t)
	f.fill(64)
	for i, ref := range f.refs {
		f.Expect(ref)
		f.Expect(ref)
		f.awaitReadAhead()
		f.Read(ref)
		if stats := f.Usage(); stats.ReadWaits > 0 || stats.ReadBytes != int64(i+1)*testBlockBytes || f.reader.recent.Len() > 16 {
			t.Fatalf("got %+v with %d blocks cached", stats, f.reader.recent.Len())
		}
	}
}

func TestBlocksReadAheadForManyQueuesOutlastWhatIsRead(t *testing.T) {
	const queues = 48
	f := newFixture(t)
	f.fill(4 * queues)
	for i, ref := range f.refs {
		if i >= queues {
			f.Read(f.refs[i-queues])
		}
		f.Expect(ref)
		f.awaitReadAhead()
	}
	if stats := f.Usage(); stats.ReadWaits > 0 {
		t.Errorf("got %+v", stats)
	}
}

func TestOnlyAFullQueueWaitsForTheDisk(t *testing.T) {
	f := newFixture(t)
	f.fill(64)
	if f.Behind() {
		t.Error("behind with nothing to write")
	}
	f.disk.Lock()
	for _, ref := range f.refs {
		f.Expect(ref)
	}
	f.write(queuedTables*testTableBytes/testBlockBytes, testBlockBytes)
	if !f.Behind() {
		t.Error("not behind with a full queue")
	}
	var writing sync.WaitGroup
	writing.Go(func() { f.write(1, testBlockBytes) })
	f.await("the write to wait", func() bool { return f.Usage().WriteWaits == 1 })
	f.disk.Unlock()
	writing.Wait()
	f.check()
}

func TestNothingIsVouchedForAfterAFailedWrite(t *testing.T) {
	f := newFixture(t)
	f.failure.Store(new(error(syscall.ENOSPC)))
	f.write(200, testBlockBytes)
	if err := f.Sync(); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
}

func TestOpeningFindsMissingFilesAndLeavesTheRest(t *testing.T) {
	for name, harm := range map[string]func(f *fixture, earlier string) error{
		"no folder":     func(f *fixture, _ string) error { return os.RemoveAll(f.path) },
		"no table":      func(f *fixture, _ string) error { return os.Remove(f.files("*.sst")[1]) },
		"a short table": func(f *fixture, _ string) error { return os.Truncate(f.files("*.sst")[1], 1000) },
		"no manifest":   func(f *fixture, _ string) error { return os.Remove(f.files("MANIFEST*")[0]) },
		"no marker":     func(f *fixture, _ string) error { return os.Remove(f.files("marker.manifest*")[0]) },
		"an earlier manifest": func(f *fixture, earlier string) error {
			return os.WriteFile(f.files("MANIFEST*")[0], []byte(earlier), 0o600)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.fill(40)
			earlier, err := os.ReadFile(f.files("MANIFEST*")[0])
			f.must(err)
			f.fill(10)
			f.must(f.Close())
			f.must(harm(f, string(earlier)))
			before := f.files("*")
			for range 2 {
				if f.open() == nil {
					t.Error("the store opened")
				}
			}
			if after := f.files("*"); !slices.Equal(after, before) {
				t.Errorf("the refused folder had %v, and has %v", before, after)
			}
		})
	}
}

func TestABlockThatCannotBeReadStopsTheNode(t *testing.T) {
	for name, harm := range map[string]func(f *fixture, table string) error{
		"a deleted table": func(_ *fixture, table string) error { return os.Remove(table) },
		"a short table":   func(_ *fixture, table string) error { return os.Truncate(table, 1000) },
		"another block":   func(f *fixture, _ string) error { f.refs[0].Sum++; return nil },
		"a flipped bit": func(_ *fixture, table string) error {
			content, err := os.ReadFile(table)
			content[1000] ^= 1
			return errors.Join(err, os.WriteFile(table, content, 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.fill(2)
			f.reopen()
			f.must(harm(f, f.files("*.sst")[0]))
			go func() {
				f.Read(f.refs[0])
				f.damage <- errors.New("the read returned")
			}()
			if err := <-f.damage; !strings.HasPrefix(err.Error(), "block 1: ") || strings.Contains(err.Error(), "\n") {
				t.Error(err)
			}
		})
	}
}

func TestABlockIsNeverMissingWhileItsTableIsReplaced(t *testing.T) {
	f := newFixture(t)
	f.write(1, 10)
	f.must(f.Sync())
	ref := f.refs[0]
	var done atomic.Bool
	var reading sync.WaitGroup
	defer reading.Wait()
	defer done.Store(true)
	reading.Go(func() {
		for !done.Load() {
			if _, err := f.database.get(ref); err != nil {
				t.Error(err)
				return
			}
		}
	})
	for range 100 {
		_, err := f.database.put(rewrittenTableFile, ref.ID, ref.ID, []sealed{{ref, contentOf(ref.ID, 10)}})
		f.must(err)
	}
}

func TestATableIsGuardedInSteps(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "blocks")
	size := func() int64 {
		if info, err := os.Stat(filepath.Join(path, newTableFile)); err == nil {
			return info.Size()
		}
		return 0
	}
	var steps, most int64
	s, err := Open(path, nil, Options{CapacityBytes: func() int64 { return 1 << 40 }, Guard: func(operation func() error) error {
		before := size()
		defer func() { steps, most = steps+1, max(most, size()-before) }()
		return operation()
	}})
	if err != nil {
		t.Fatal(err)
	}
	for id := range uint64(15) {
		s.Write([][]byte{contentOf(id, block.MaxBytes)})
	}
	if err := errors.Join(s.Sync(), s.Close()); err != nil || most == 0 || most > 2*partBytes {
		t.Fatalf("one of %d steps wrote %d bytes: %v", steps, most, err)
	}
}
