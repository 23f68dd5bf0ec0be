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

// Uncache drops part of a synced file from the page cache. That is only advice, so it cannot fail.
func Uncache(fd uintptr, offset, bytes int64) {
	_ = unix.Fadvise(int(fd), offset, bytes, unix.FADV_DONTNEED)
}
