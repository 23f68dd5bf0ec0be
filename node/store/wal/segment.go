package wal

import "os"

const (
	// A small append writes zeros for about paddedAppends more of its size, and at least minPaddingBytes.
	paddedAppends   = 32
	minPaddingBytes = 64 << 10
	// Padding doubles the bytes written, which costs a large append more than it saves.
	maxPaddedAppendBytes = 32 << 10
)

// segmentFile is a segment that raft-wal appends to. The first write to a reserved block also changes
// the file's metadata, which about doubles the time of a sync. So it writes zeros ahead of small appends.
type segmentFile struct {
	*os.File
	size int64
	salt salt
	// written is where the blocks that are only reserved begin.
	written int64
}

var padding [paddedAppends * maxPaddedAppendBytes]byte

// WriteAt takes one append, which ends with its commit frame.
func (f *segmentFile) WriteAt(p []byte, offset int64) (int, error) {
	f.salt.tag(p, offset)
	n, err := f.File.WriteAt(p, offset)
	end := offset + int64(n)
	if err != nil || end <= f.written {
		return n, err
	}
	if f.written = end; n <= maxPaddedAppendBytes && end < f.size {
		ahead := min(max(int64(n)*paddedAppends, minPaddingBytes), f.size-end)
		_, err = f.File.WriteAt(padding[:ahead], end)
		f.written += ahead
	}
	return n, err
}

func (f *segmentFile) Sync() error { return syncData(f.File) }
