// Package disk has the data directory's basic steps: private files, durable writes and checksummed records.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// Only the node's own user may read its data.
const (
	FolderMode = 0o700
	FileMode   = 0o600
)

// RemoveAll removes the named files and folders from dir.
func RemoveAll(dir string, names []string) error {
	for _, name := range names {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// ReplaceFile is atomic and durable, directory entry included.
func ReplaceFile(path string, content []byte) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, content, FileMode, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return Sync(dir)
}

// WriteSynced is durable, directory entry included, but not atomic.
func WriteSynced(path string, content []byte) error {
	if err := os.WriteFile(path, content, FileMode); err != nil {
		return err
	}
	return errors.Join(Sync(path), Sync(filepath.Dir(path)))
}

// Sync makes a file or folder durable.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// SyncAncestors makes the way to a new directory durable. It stops at a folder
// that is unreadable or on a read-only file system: we cannot have made that.
func SyncAncestors(path string) error {
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		err := Sync(parent)
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EROFS) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// CopySynced copies a file or a whole folder, privately. A file that never changes is linked instead, where the file system can.
func CopySynced(from, to string, neverChanges func(path string) bool) error {
	if neverChanges(from) && os.Link(from, to) == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if !info.IsDir() {
		target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, FileMode)
		if err != nil {
			return err
		}
		_, err = target.ReadFrom(source)
		return errors.Join(err, target.Sync(), target.Close())
	}
	names, err := source.Readdirnames(0)
	if err := errors.Join(err, os.Mkdir(to, FolderMode)); err != nil {
		return err
	}
	for _, name := range names {
		if err := CopySynced(filepath.Join(from, name), filepath.Join(to, name), neverChanges); err != nil {
			return err
		}
	}
	return Sync(to)
}
