package wal

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// reserve grows a file to a size, and sets the blocks aside if the file system can.
func reserve(file *os.File, size int64) error {
	err := unix.Fallocate(int(file.Fd()), 0, 0, size)
	if errors.Is(err, unix.ENOTSUP) || errors.Is(err, unix.EINTR) {
		return file.Truncate(size)
	}
	return err
}

// syncData leaves out the metadata that reading does not need.
func syncData(file *os.File) error { return unix.Fdatasync(int(file.Fd())) }
