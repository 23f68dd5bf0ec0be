package wal

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncData leaves out the metadata that reading does not need.
func syncData(file *os.File) error { return unix.Fdatasync(int(file.Fd())) }
