package faults

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"
	"github.com/hashicorp/raft-wal/segment"
	"github.com/hashicorp/raft-wal/types"
)

// payload is where an entry's data lies.
type payload struct {
	path           string
	offset, length int
}

// placeInWAL picks a byte of a live entry's payload. It spares the last append,
// which a kill may have caught unacknowledged: damage there passes for a torn write.
func placeInWAL(folder string, random *rand.Rand) (path string, offset int64, err error) {
	content, err := os.ReadFile(filepath.Join(folder, "segments"))
	if err != nil {
		return "", 0, err
	}
	var state types.PersistentState
	if err := json.NewDecoder(bytes.NewReader(content)).Decode(&state); err != nil {
		return "", 0, err
	}
	var appends [][]payload
	for _, info := range state.Segments {
		found, err := appendsIn(filepath.Join(folder, segment.FileName(info)), info)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", 0, err
		}
		appends = append(appends, found...)
	}
	// A lone append is all there is to damage.
	if len(appends) > 1 {
		appends = appends[:len(appends)-1]
	}
	if len(appends) == 0 {
		return "", 0, fmt.Errorf("%s holds no entry", folder)
	}
	payloads := appends[random.IntN(len(appends))]
	chosen := payloads[random.IntN(len(payloads))]
	return chosen.path, int64(chosen.offset + random.IntN(chosen.length)), nil
}

// appendsIn walks a segment's frames, and returns the live payloads of each append that has any.
// Its own entries count up from its base, and may be followed by whatever the file held before.
func appendsIn(path string, info types.SegmentInfo) (appends [][]payload, err error) {
	const segmentHeaderBytes, frameHeaderBytes = 32, 8
	content, err := os.ReadFile(path)
	var pending []payload
	for at, index := segmentHeaderBytes, info.BaseIndex; at+frameHeaderBytes <= len(content); {
		kind, length := content[at], int(binary.LittleEndian.Uint32(content[at+4:]))
		at += frameHeaderBytes
		frame := content[at:min(at+length, len(content))]
		switch found, _ := binary.Uvarint(frame); {
		case kind == segment.FrameCommit:
			length = 0 // Its length field holds a checksum.
			if len(pending) > 0 {
				appends, pending = append(appends, pending), nil
			}
		case kind == segment.FrameEntry && found == index && len(frame) == length:
			if data := listedData(frame, info); len(data) > 0 {
				pending = append(pending, payload{path, at + bytes.Index(frame, data), len(data)})
			}
			index++
		case kind != segment.FrameIndex:
			return appends, err
		}
		at += (length + frameHeaderBytes - 1) &^ (frameHeaderBytes - 1)
	}
	return appends, err
}

// listedData returns nil unless a frame has an entry that is part of the log.
func listedData(frame []byte, info types.SegmentInfo) []byte {
	var entry raft.Log
	if new(wal.BinaryCodec).Decode(frame, &entry) != nil || entry.Index < info.MinIndex || info.MaxIndex != 0 && entry.Index > info.MaxIndex {
		return nil
	}
	return entry.Data
}
