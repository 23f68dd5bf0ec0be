package blocks

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"raftlist/fsm/block"
	"raftlist/node/store/disk"
)

const (
	// format is part of the data directory's version.
	format = pebble.FormatTableFormatV6
	// partBytes is the most that one key holds, which keeps Pebble's buffers small when a block is huge.
	partBytes = 512 << 10
	// syncBytes is how much of a table may wait in the page cache, where a sync of Raft's log could get behind it.
	syncBytes = 512 << 10

	// The files in which tables are built.
	newTableFile       = "new.tmp"
	rewrittenTableFile = "rewritten.tmp"
)

// key sorts by block, and then by part.
func key(id uint64, part int) []byte {
	return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint64(make([]byte, 0, 10), id), uint16(part))
}

// database is all that knows Pebble. Its methods run on the caller's goroutine, so they are guarded one by one.
type database struct {
	path    string
	guard   func(func() error) error
	damaged func(error)
	// isLong says that there are more than cachedBacklogBytes.
	isLong    func() bool
	readBytes atomic.Int64

	// db is set before any block is in a table.
	db *pebble.DB
	// reading keeps close from pulling db from under a read.
	reading sync.RWMutex
	closed  bool
	// changing orders the changes to the set of tables. Pebble cannot be changed or closed after one has failed.
	changing sync.Mutex
	failure  error
}

func (d *database) options() *pebble.Options {
	options := &pebble.Options{
		FS:                          &streamingFS{privateFS{vfs.Default}, d.isLong},
		Logger:                      fatalOnly{},
		FormatMajorVersion:          format,
		DisableWAL:                  true,
		DisableAutomaticCompactions: true,
		DisableTableStats:           true,
		CacheSize:                   1 << 20,
		MemTableSize:                256 << 10,
		MaxOpenFiles:                128,
		MaxManifestFileSize:         256 << 10,
		// Freeing gigabytes at once holds up the file system's journal.
		TargetByteDeletionRate:  512 << 20,
		FreeSpaceThresholdBytes: 1,
		ObsoleteBytesTimeframe:  30 * time.Second,
		EventListener: &pebble.EventListener{
			BackgroundError: d.report,
			TableDeleted:    func(info pebble.TableDeleteInfo) { d.report(info.Err) },
			// The read that found it returns an error.
			DataCorruption: func(pebble.DataCorruptionInfo) {},
		},
	}
	options.Levels[0].IndexBlockSize = 1 << 20 // An index in one piece saves a read.
	options.Experimental.FileCacheShards = 1
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	options.EnsureDefaults()
	return options
}

func (d *database) report(err error) {
	if err != nil {
		_ = d.guard(func() error { return err })
	}
}

// change runs an operation that writes Pebble's manifest.
func (d *database) change(operation func() error) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	if d.failure == nil {
		d.failure = catchFatal(operation)
	}
	return d.failure
}

// listTables returns the tables in order. Pebble checks that each is there, with the right size.
// It changes nothing: opened for writing, Pebble deletes all tables that a damaged manifest has lost.
func (d *database) listTables() (found []*table, err error) {
	if _, err := os.Stat(d.path); err != nil {
		return nil, err
	}
	options := d.options()
	options.ReadOnly = true
	err = catchFatal(func() error {
		db, err := pebble.Open(d.path, options)
		if err != nil {
			return err
		}
		levels, err := db.SSTables()
		for _, info := range slices.Concat(levels...) {
			first, last := binary.BigEndian.Uint64(info.Smallest.UserKey), binary.BigEndian.Uint64(info.Largest.UserKey)
			found = append(found, &table{first: first, last: last, fileBytes: int64(info.Size)})
		}
		return errors.Join(err, db.Close())
	})
	slices.SortFunc(found, func(a, b *table) int { return a.compare(b.first) })
	return found, err
}

func (d *database) openExisting() error {
	if err := disk.RemoveAll(d.path, []string{newTableFile, rewrittenTableFile}); err != nil {
		return err
	}
	return d.open()
}

func (d *database) open() error {
	return d.change(func() (err error) {
		d.db, err = pebble.Open(d.path, d.options())
		return err
	})
}

// create makes the folder, unless it is open.
func (d *database) create() error {
	if d.db != nil {
		return nil
	}
	if err := d.open(); err != nil {
		return err
	}
	return disk.Sync(filepath.Dir(d.path))
}

// sealed is a block with its content.
type sealed struct {
	block.Ref
	content []byte
}

// put durably makes the blocks, which are in order, the only ones with IDs from first to last. It returns their table.
// It guards each step by itself, so that a disk that is merely slow does not count as hung.
func (d *database) put(file string, first, last uint64, blocks []sealed) (*table, error) {
	path := filepath.Join(d.path, file)
	fileBytes, err := d.build(path, blocks)
	if err != nil {
		return nil, err
	}
	made := &table{first: first, last: last, fileBytes: fileBytes}
	return made, d.guard(func() error { return d.ingest(path, made) })
}

func (d *database) ingest(path string, t *table) error {
	// Pebble reads parts of the file, and takes its name away.
	built, err := os.Open(path)
	if err != nil {
		return err
	}
	err = d.change(func() error {
		_, err := d.db.IngestAndExcise(context.Background(), []string{path}, nil, nil, span(t.first, t.last))
		return err
	})
	if err == nil && d.isLong() {
		disk.Uncache(built.Fd(), 0, t.fileBytes)
	}
	return errors.Join(err, built.Close())
}

func span(first, last uint64) pebble.KeyRange {
	return pebble.KeyRange{Start: key(first, 0), End: key(last+1, 0)}
}

func (d *database) build(path string, blocks []sealed) (fileBytes int64, err error) {
	var w *sstable.Writer
	if err := d.guard(func() (err error) { w, err = d.newTableWriter(path); return err }); err != nil {
		return 0, err
	}
	for _, b := range blocks {
		for part := range parts(b.Ref) {
			value := b.content[part*partBytes : min((part+1)*partBytes, len(b.content))]
			if err := d.guard(func() error { return w.Set(key(b.ID, part), value) }); err != nil {
				_ = w.Close()
				return 0, err
			}
		}
	}
	err = d.guard(func() error {
		if err := w.Close(); err != nil {
			return err
		}
		metadata, err := w.Metadata()
		if err == nil {
			fileBytes = int64(metadata.Size)
		}
		return err
	})
	return fileBytes, err
}

func (d *database) newTableWriter(path string) (*sstable.Writer, error) {
	options := d.options()
	file, err := options.FS.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	file = vfs.NewSyncingFile(file, vfs.SyncingFileOptions{BytesPerSync: syncBytes})
	return sstable.NewWriter(objstorageprovider.NewFileWritable(file), options.MakeWriterOptions(0, d.db.TableFormat())), nil
}

// parts counts a block's keys.
func parts(ref block.Ref) int { return max(1, (int(ref.Bytes)+partBytes-1)/partBytes) }

// drop deletes the tables from first to last.
func (d *database) drop(first, last uint64) error {
	return d.change(func() error { return d.db.Excise(context.Background(), span(first, last)) })
}

// get reads and verifies a block. The guard only watches the time: a read ahead may fail because its block was swept.
func (d *database) get(ref block.Ref) (content []byte, err error) {
	d.reading.RLock()
	defer d.reading.RUnlock()
	if d.closed {
		return nil, errClosed
	}
	stopped := d.guard(func() error {
		err = catchFatal(func() (err error) {
			if content, err = d.join(ref); errors.Is(err, pebble.ErrNotFound) {
				// Pebble takes a replaced table away a moment before it shows the new one's keys.
				d.changing.Lock()
				defer d.changing.Unlock()
				content, err = d.join(ref)
			}
			return err
		})
		return nil
	})
	switch {
	case stopped != nil:
		return nil, errClosed
	case err != nil:
		return nil, err
	case len(content) != int(ref.Bytes) || crc32.Checksum(content, castagnoli) != ref.Sum:
		return nil, errors.New("its size or checksum is wrong")
	}
	d.readBytes.Add(int64(len(content)))
	return content, nil
}

// unreadable stops the node over an error of get, unless it is stopping anyway.
func (d *database) unreadable(ref block.Ref, err error) {
	if info := pebble.ExtractDataCorruptionInfo(err); info != nil {
		err = info.Details
	}
	if !errors.Is(err, errClosed) {
		d.damaged(fmt.Errorf("block %d: %w", ref.ID, err))
	}
}

func (d *database) join(ref block.Ref) ([]byte, error) {
	if d.db == nil {
		return nil, pebble.ErrNotFound
	}
	var content []byte // Appending to nil clears no memory.
	if parts(ref) > 1 {
		content = make([]byte, 0, ref.Bytes)
	}
	for part := range parts(ref) {
		value, closer, err := d.db.Get(key(ref.ID, part))
		if err != nil {
			return nil, err
		}
		content = append(content, value...)
		if err := closer.Close(); err != nil {
			return nil, err
		}
	}
	return content, nil
}

func (d *database) close() error {
	d.reading.Lock()
	defer d.reading.Unlock()
	d.closed = true
	if d.db == nil || d.failure != nil {
		return nil
	}
	return d.change(d.db.Close)
}

// fatalOnly is Pebble's logger. Fatalf, which must not return, unwinds to catchFatal.
type fatalOnly struct{}

func (fatalOnly) Infof(string, ...any)  {}
func (fatalOnly) Errorf(string, ...any) {}

func (fatalOnly) Fatalf(format string, args ...any) {
	for _, arg := range args {
		if err, ok := arg.(error); ok {
			panic(err)
		}
	}
	panic(fmt.Errorf(format, args...))
}

// catchFatal returns the error that Pebble gave up on. Pebble also panics on some kinds of damage.
func catchFatal(operation func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = cause
		default:
			err = fmt.Errorf("%v", cause)
		}
	}()
	return operation()
}
