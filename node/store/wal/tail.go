package wal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/hashicorp/raft-wal/segment"

	"raftlist/node/store/disk"
)

// raft-wal's segment format, version 0: a header, then frames padded to 8 bytes.
// An append ends with a commit frame, which has the checksum of all since the last.
const (
	segmentHeaderBytes = 32
	frameHeaderBytes   = 8 // kind 1, zeros or the salt's tag 3, length or checksum 4
)

// tailSegment is the part of the newest segment that whole appends wrote.
type tailSegment struct {
	path       string
	whole      []byte
	wholeBytes int
	entries    uint64
	indexStart uint64 // not 0 if the segment was closed
}

// readTail checks every append, where raft-wal checks at most the last. A crash
// can tear only that one. Whether it had been acknowledged is for the mark to say.
func readTail(path string, salt salt) (tailSegment, error) {
	tail := tailSegment{path: path}
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return tail, err
	}
	tail.scan(content, salt)
	if holdsWholeAppend(content, tail.wholeBytes, salt) {
		return tail, fmt.Errorf("the append at byte %d is unreadable, and is not the last", tail.wholeBytes)
	}
	tail.whole = content[:tail.wholeBytes]
	return tail, nil
}

func (t *tailSegment) scan(content []byte, salt salt) {
	var entries, indexStart uint64
	for at := segmentHeaderBytes; at+frameHeaderBytes <= len(content); {
		kind, number := content[at], binary.LittleEndian.Uint32(content[at+4:])
		body := at + frameHeaderBytes
		switch {
		case salt.commitsAt(content, at) && number == disk.Checksum(0, content[t.wholeBytes:at]):
			t.wholeBytes, t.entries, t.indexStart = body, entries, indexStart
			number = 0
		case number > segment.MaxEntrySize:
			return
		case kind == segment.FrameEntry:
			entries++
		case kind == segment.FrameIndex:
			indexStart = uint64(body)
		default:
			return
		}
		at = body + (int(number)+frameHeaderBytes-1)&^(frameHeaderBytes-1)
	}
}

// holdsWholeAppend looks from an offset on for two commit frames, the second of which vouches
// for what lies between them. It trusts no length, since that may be what is damaged.
func holdsWholeAppend(content []byte, from int, salt salt) bool {
	for at, start := from, 0; at+frameHeaderBytes <= len(content); at += frameHeaderBytes {
		if !salt.commitsAt(content, at) {
			continue
		}
		if start > 0 && at > start && binary.LittleEndian.Uint32(content[at+4:]) == disk.Checksum(0, content[start:at]) {
			return true
		}
		start = at + frameHeaderBytes
	}
	return false
}
