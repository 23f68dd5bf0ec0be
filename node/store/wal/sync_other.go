//go:build !linux

package wal

import "os"

// syncData flushes the drive's cache too, as Sync does on macOS.
func syncData(file *os.File) error { return file.Sync() }
