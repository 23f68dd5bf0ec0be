package wal

import (
	"crypto/rand"
	"encoding/binary"

	"github.com/hashicorp/raft-wal/segment"
	"github.com/zeebo/xxh3"
)

// salt tells a segment's appends from what its file held before. It fills the three bytes of each commit frame that
// raft-wal leaves at zero and ignores. Nobody outside the node knows it, so an old job's bytes cannot pose as an append.
// The salt 0 leaves those bytes alone, and is for a file that starts as zeros.
type salt uint64

func newSalt() salt {
	var random [8]byte
	_, _ = rand.Read(random[:]) // It never fails.
	return salt(binary.LittleEndian.Uint64(random[:]) | 1)
}

// commitTag is how the commit frame at an offset starts.
func (s salt) commitTag(offset int64) uint32 {
	if s == 0 {
		return uint32(segment.FrameCommit)
	}
	var place [8]byte
	binary.LittleEndian.PutUint64(place[:], uint64(offset))
	return (uint32(xxh3.HashSeed(place[:], uint64(s)))|1)<<8 | uint32(segment.FrameCommit)
}

// tag marks the commit frame that an append at an offset ends with.
func (s salt) tag(appended []byte, offset int64) {
	if s != 0 {
		at := len(appended) - frameHeaderBytes
		binary.LittleEndian.PutUint32(appended[at:], s.commitTag(offset+int64(at)))
	}
}

// commitsAt reports whether a segment has a commit frame of its own at an offset.
func (s salt) commitsAt(content []byte, at int) bool {
	return content[at] == segment.FrameCommit && binary.LittleEndian.Uint32(content[at:]) == s.commitTag(int64(at))
}
