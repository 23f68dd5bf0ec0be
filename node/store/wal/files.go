package wal

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft-wal/types"

	"raftlist/node/store/disk"
)

// fileSystem is raft-wal's file system. Unlike its own, this one makes private
// files, syncs only their data, writes over old ones, and deletes without holding up appends.
type fileSystem struct {
	folder       string
	segmentBytes int
	deleting     sync.WaitGroup
	failure      atomic.Pointer[error]

	// mayReuse is nil until the log is open for writing.
	mayReuse func() bool
	spares   spares
	// tailSalt is that of the segment that takes appends. raft-wal's lock for writers guards it.
	tailSalt salt
}

func (f *fileSystem) reuses() bool { return f.mayReuse != nil && f.mayReuse() }

func (f *fileSystem) path(name string) string { return filepath.Join(f.folder, name) }

// firstFailure returns the first error that it was ever given. raft-wal starts
// a new segment in the background, and no caller would learn why that failed.
func (f *fileSystem) firstFailure(err error) error {
	if err != nil {
		kept := err // only a failure allocates
		f.failure.CompareAndSwap(nil, &kept)
	}
	if first := f.failure.Load(); first != nil {
		return *first
	}
	return nil
}

func (f *fileSystem) ListDir(string) (names []string, err error) {
	entries, err := os.ReadDir(f.folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func (f *fileSystem) Create(_, name string, size uint64) (types.WritableFile, error) {
	file, err := f.reuse(f.path(name))
	if file == nil && err == nil {
		file, err = f.createEmpty(f.path(name), int64(size))
	}
	if err != nil {
		return nil, f.firstFailure(err)
	}
	if err := disk.Sync(f.folder); err != nil {
		return nil, f.firstFailure(errors.Join(err, file.Close()))
	}
	return file, nil
}

// reuse returns nil if there is no spare, or no salt to tell its content by.
func (f *fileSystem) reuse(path string) (*segmentFile, error) {
	if f.tailSalt == 0 {
		return nil, nil
	}
	spare, ok := f.spares.take()
	if !ok {
		return nil, nil
	}
	if err := os.Rename(spare, path); err != nil {
		return nil, err
	}
	file, err := f.open(path)
	if err == nil {
		file.written = file.size
	}
	return file, err
}

func (f *fileSystem) createEmpty(path string, size int64) (*segmentFile, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, disk.FileMode)
	if err != nil {
		return nil, err
	}
	if err := f.reserve(file, size); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &segmentFile{File: file, size: size, salt: f.tailSalt}, nil
}

// reserve grows a segment to its size. On a disk that is nearly full, the segment takes its space only as it is written.
func (f *fileSystem) reserve(file *os.File, size int64) error {
	if free, err := disk.FreeBytes(f.folder); err == nil && free < 4*size {
		return file.Truncate(size)
	}
	return disk.Allocate(file, size)
}

// Delete needs no sync: a segment that is not listed is deleted again at start.
func (f *fileSystem) Delete(_, name string) error {
	if path := f.path(name); !f.reuses() || !f.spares.offer(path, int64(f.segmentBytes)) {
		f.remove(path)
	}
	return nil
}

func (f *fileSystem) remove(path string) {
	f.deleting.Go(func() {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			_ = f.firstFailure(err)
		}
	})
}

// close waits until the spares and the deleted segments are gone.
func (f *fileSystem) close() {
	for path, ok := f.spares.take(); ok; path, ok = f.spares.take() {
		f.remove(path)
	}
	f.deleting.Wait()
}

func (f *fileSystem) OpenReader(_, name string) (types.ReadableFile, error) {
	return os.Open(f.path(name))
}

func (f *fileSystem) OpenWriter(_, name string) (types.WritableFile, error) {
	return f.open(f.path(name))
}

func (f *fileSystem) open(path string) (*segmentFile, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &segmentFile{File: file, size: info.Size(), salt: f.tailSalt}, nil
}

// trim durably leaves only zeros after a segment's first size bytes, so
// that no remains of a torn append can pass for the sequel of a later one.
func (f *fileSystem) trim(path string, size, segmentBytes int) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, disk.FileMode)
	if err != nil {
		return err
	}
	if err = file.Truncate(int64(size)); err == nil {
		err = f.reserve(file, int64(max(size, segmentBytes)))
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// readOnlyView shows raft-wal its files as Resume will leave them, and changes none.
type readOnlyView struct {
	*fileSystem
	tail []byte
}

func (readOnlyView) Create(_, _ string, _ uint64) (types.WritableFile, error) {
	return nil, errors.ErrUnsupported
}

func (readOnlyView) Delete(_, _ string) error { return nil }

func (v readOnlyView) OpenWriter(_, _ string) (types.WritableFile, error) {
	return viewedSegment{bytes.NewReader(v.tail)}, nil
}

type viewedSegment struct{ *bytes.Reader }

func (viewedSegment) WriteAt([]byte, int64) (int, error) { return 0, errors.ErrUnsupported }
func (viewedSegment) Sync() error                        { return errors.ErrUnsupported }
func (viewedSegment) Close() error                       { return nil }
