package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Allocate grows a file to a size, and sets the blocks aside if the file system can.
func Allocate(file *os.File, size int64) error {
	err := unix.Fallocate(int(file.Fd()), 0, 0, size)
	if errors.Is(err, unix.ENOTSUP) || errors.Is(err, unix.EINTR) {
		return file.Truncate(size)
	}
	return err
}

// Uncache drops a synced file from the page cache.
func Uncache(file *os.File) error { return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) }
