package blocks

import (
	"github.com/cockroachdb/pebble/v2/vfs"

	"raftlist/node/store/disk"
)

// cachedBacklogBytes is the largest backlog that is left in the page cache. A longer one
// is written and read once, and would only push other files out.
const cachedBacklogBytes = 128 << 20

// A read of less than streamedBytes is of a table's index, or of a short queue's block. That lies
// among those of other queues, whose consumers go at their own pace and still need the pages around it.
const streamedBytes = 64 << 10

// streamingFS opens tables for consumers, who go through them in order. It is a pointer, since Pebble compares file systems.
type streamingFS struct {
	vfs.FS
	isLong func() bool
}

// Open leaves out Pebble's advice that reads are random, since the kernel's own reading ahead costs far less than page-sized reads.
func (s *streamingFS) Open(name string, _ ...vfs.OpenOption) (vfs.File, error) {
	file, err := s.FS.Open(name)
	if err != nil {
		return nil, err
	}
	return streamedFile{file, s.isLong}, nil
}

type streamedFile struct {
	vfs.File
	isLong func() bool
}

// ReadAt drops what it has passed, so the next reads use the same pages again.
// Freeing a drain's worth at once can stall a virtual machine's disk.
func (f streamedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	if n >= streamedBytes && f.isLong() {
		disk.Uncache(f.Fd(), offset, int64(n))
		// This takes the pages that reads share. It spares the block before, which another worker may be about to read.
		if passed := offset - int64(n); passed > 0 {
			disk.Uncache(f.Fd(), 0, passed)
		}
	}
	return n, err
}
