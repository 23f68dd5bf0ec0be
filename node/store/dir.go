// Package store is one node's data directory: its identity, Raft log, term
// and vote, snapshot and sealed blocks. Everything in it is checksummed. Open verifies all
// but the content of blocks, so that a damaged node never votes or serves; a block is
// verified when it is read. The libraries that hold them are in wal, bolt and blocks.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
	"github.com/hashicorp/raft"
)

// Options says how a Dir keeps its log and where it reports to.
type Options struct {
	// LogStore, if set, must be the one that an existing directory was made with.
	LogStore LogStore
	Logger   *slog.Logger
	// Fatal is called at most once, after Open has returned, when a write
	// fails or hangs or damage is found. The caller exits the process; the Dir
	// refuses all further writes. Fatal must not wait for the Dir.
	Fatal func(error)
}

// Dir is an open data directory. It is safe for concurrent use.
type Dir struct {
	path       string
	logger     *slog.Logger
	lock       *flock.Flock
	guard      *guard
	marks      *marks
	identity   *identityStore
	log        *Log
	stable     *stableStore
	snapshots  *snapshotStore
	blocks     *Blocks
	peerStamps *PeerStamps
	// earlierCopy is the finding, from before it is saved.
	earlierCopy atomic.Pointer[string]

	scaleBytes atomic.Int64
	// wasShort says that the disk was nearly full at Open.
	wasShort bool
	watching sync.WaitGroup

	closeOnce sync.Once
	closeErr  error
}

// Open locks and verifies the directory at path, creating it if need be.
// Damage is reported as a *DamageError.
func Open(path string, options Options) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("find the data directory: %w", err)
	}
	lock, err := lockDirectory(path)
	if err != nil {
		return nil, err
	}
	logger := cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	d := &Dir{path: path, logger: logger, lock: lock, guard: newGuard(path), blocks: &Blocks{}}
	if err := d.load(options.LogStore); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	d.guard.arm(options.Fatal)
	if options.Fatal != nil {
		startIndex := d.SnapshotIndex()
		d.watching.Go(func() { d.watchSpace(startIndex) })
	}
	return d, nil
}

func (d *Dir) load(logStore LogStore) error {
	record, err := claim(d.guard, d.logger, logStore)
	if err != nil {
		return err
	}
	if err := d.releaseReserve(); err != nil {
		return err
	}
	if record.Boot == 0 {
		if err := createFiles(d.guard, record.logStore(), d.Shares()); err != nil {
			return fmt.Errorf("create data directory %s: %w", d.path, err)
		}
	}
	if err := d.verify(record); err != nil {
		return err
	}
	// Only now may the marks move: a refused directory must stay refused.
	return d.resume()
}

func (d *Dir) verify(record identityRecord) (err error) {
	if d.marks, err = openMarks(d.guard, d.logger, record.logStore().file()); err != nil {
		return err
	}
	d.peerStamps = openPeerStamps(d.guard, d.marks.file)
	if record.EarlierCopy != "" {
		d.earlierCopy.Store(&record.EarlierCopy)
	}
	if d.identity, err = openIdentity(d.guard, d.marks.identity, record); err != nil {
		return err
	}
	if d.stable, err = openStable(d.guard, d.marks.stable); err != nil {
		return err
	}
	if d.snapshots, err = openSnapshots(d.guard, d.marks.snapshot, d.blocks); err != nil {
		return err
	}
	if d.log, err = record.logStore().open(d.guard, d.marks.log, d.Shares(), d.Version); err != nil {
		return err
	}
	if err := d.log.verify(d.snapshots.position()); err != nil {
		return err
	}
	return d.openBlocks()
}

// resume finishes what a crash interrupted and counts this boot.
func (d *Dir) resume() error {
	if err := d.snapshots.resume(); err != nil {
		return err
	}
	if err := d.log.resume(d.snapshots.position()); err != nil {
		return err
	}
	if err := d.stable.resume(); err != nil {
		return err
	}
	return d.countStart()
}

// Identity returns a copy of the saved identity.
func (d *Dir) Identity() Identity { return d.identity.current().Identity }

// SaveIdentity replaces the identity in one synced write. Node cannot change.
func (d *Dir) SaveIdentity(identity Identity) error {
	if node := d.Identity().Node; identity.Node != node {
		return fmt.Errorf("data directory %s belongs to node %d and cannot become node %d", d.path, node, identity.Node)
	}
	return d.identity.update(func(record *identityRecord) {
		record.Identity, record.Format = identity.clone(), max(record.Format, identity.Version)
	})
}

// Boot returns a number that is higher after each Open, and that no copy of the directory has used.
func (d *Dir) Boot() uint64 { return d.identity.current().Boot }

func (d *Dir) logStore() LogStore { return d.identity.current().logStore() }

// PeerStamps returns what this node has seen of the others.
func (d *Dir) PeerStamps() *PeerStamps { return d.peerStamps }

// Log returns the Raft log.
func (d *Dir) Log() *Log { return d.log }

// Stable returns the store of Raft's term and vote.
func (d *Dir) Stable() raft.StableStore { return d.stable }

// Snapshots returns the snapshot store, which keeps only the newest.
func (d *Dir) Snapshots() raft.SnapshotStore { return d.snapshots }

// Blocks returns the store of sealed blocks.
func (d *Dir) Blocks() *Blocks { return d.blocks }

// Try is for a tool that has no Fatal. It returns when work does, or else when the directory
// fails: a block that cannot be read stops its reader for ever. The tool should then exit.
func (d *Dir) Try(work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case err := <-d.guard.failed:
		return err
	}
}

// FirstLogIndex returns the index of the oldest entry in the log, or 0. It never waits for the disk.
func (d *Dir) FirstLogIndex() uint64 { return d.log.span().first }

// SnapshotIndex returns the index of the newest snapshot, or 0. It never waits for the disk.
func (d *Dir) SnapshotIndex() uint64 { return d.snapshots.index.Load() }

// SnapshotDamage turns the state machine's reason for rejecting the newest
// snapshot into a *DamageError. A snapshot spoiled on its way here passes this
// package's checks, and Raft drops the reason why a restore failed.
func (d *Dir) SnapshotDamage(cause error) error {
	return d.guard.damage(filepath.Join(snapshotsFolder, d.snapshots.newestID()), cause)
}

// Close releases the directory. Shut Raft down first.
func (d *Dir) Close() error {
	d.closeOnce.Do(func() {
		d.guard.close()
		d.watching.Wait()
		var errs []error
		if d.blocks.store != nil {
			errs = append(errs, d.blocks.store.Close())
		}
		// A panic inside bbolt can leave its locks held, and closing would hang.
		if d.log != nil && !d.guard.panicked.Load() {
			errs = append(errs, d.log.backend.Close())
		}
		if d.stable != nil && !d.guard.panicked.Load() {
			errs = append(errs, d.stable.backend.Close())
		}
		if d.marks != nil {
			errs = append(errs, d.marks.file.Close())
		}
		d.closeErr = errors.Join(append(errs, d.lock.Unlock())...)
	})
	return d.closeErr
}
