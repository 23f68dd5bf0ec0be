//go:build !linux

package wal

import "os"

// reserve grows a file to a size.
func reserve(file *os.File, size int64) error { return file.Truncate(size) }

// syncData flushes the drive's cache too, as Sync does on macOS.
func syncData(file *os.File) error { return file.Sync() }
