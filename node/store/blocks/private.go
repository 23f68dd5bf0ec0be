package blocks

import (
	"errors"
	"io"
	"os"

	"github.com/cockroachdb/pebble/v2/vfs"

	"raftlist/node/store/disk"
)

// privateFS gives Pebble's files the modes of the rest of the data directory.
type privateFS struct{ vfs.FS }

func (p privateFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := p.FS.Create(name, category)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(name, disk.FileMode); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (p privateFS) MkdirAll(path string, _ os.FileMode) error {
	return p.FS.MkdirAll(path, disk.FolderMode)
}

// Lock makes no file, since the whole data directory is locked.
func (privateFS) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }
