//go:build !linux

package disk

import "os"

// Allocate grows a file to a size. Only on Linux does it set the blocks aside.
func Allocate(file *os.File, size int64) error { return file.Truncate(size) }

// Uncache does nothing outside Linux.
func Uncache(uintptr, int64, int64) {}
