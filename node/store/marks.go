package store

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"os"

	"raftlist/node/store/disk"
)

const (
	markCount = 4
	// Each mark has a block to itself, so a torn write spoils only that one.
	markBlockBytes = 4096
	markValueBytes = 24
)

// markValue is what a file is known to have held. The zero value claims nothing.
type markValue struct {
	first uint64 // the log's first index
	last  uint64 // the log's last index, the snapshot's index or a file's revision
	term  uint64 // the term at last
}

// A mark is a claim about a file, kept outside it, that exposes a file which is
// valid in itself but has lost its latest writes. It is raised after the file
// is synced, and lowered and synced before the file gives anything up. So every
// value that a power loss can leave behind is true, and raising needs no sync.
type mark struct {
	file   *os.File
	offset int64
	value  markValue
}

type marks struct {
	file                            *os.File
	identity, stable, snapshot, log *mark
}

func emptyMarks() []byte {
	content := make([]byte, markCount*markBlockBytes)
	for i := range markCount {
		copy(content[i*markBlockBytes:], markValue{}.encode())
	}
	return content
}

func openMarks(g *guard, logger *slog.Logger, logFile string) (*marks, error) {
	file, err := os.OpenFile(g.path(marksFile), os.O_RDWR, 0)
	if err != nil {
		return nil, g.damage(marksFile, err)
	}
	content := make([]byte, markCount*markBlockBytes)
	if _, err := io.ReadFull(file, content); err != nil {
		_ = file.Close()
		return nil, g.damage(marksFile, fmt.Errorf("cannot read all of it: %w", err))
	}
	at := func(block int64, name string) *mark {
		value, ok := decodeMark(content[block*markBlockBytes:])
		if !ok {
			logger.Warn("ignoring a torn high-water mark, as a power loss can leave", "of", g.path(name))
		}
		return &mark{file: file, offset: block * markBlockBytes, value: value}
	}
	return &marks{file, at(0, identityFile), at(1, stableFile), at(2, snapshotsFolder), at(3, logFile)}, nil
}

// identityWasMarked says whether a marks file has seen a completed Open.
func identityWasMarked(content []byte) bool {
	value, _ := decodeMark(content)
	return value.last > 0
}

// set survives the death of the process, but perhaps not a power loss.
func (m *mark) set(value markValue) error {
	m.value = value
	_, err := m.file.WriteAt(value.encode(), m.offset)
	return err
}

func (m *mark) setSynced(value markValue) error {
	if err := m.set(value); err != nil {
		return err
	}
	return m.file.Sync()
}

func (v markValue) encode() []byte {
	encoded := make([]byte, 0, markValueBytes+crc32.Size)
	encoded = binary.BigEndian.AppendUint64(encoded, v.first)
	encoded = binary.BigEndian.AppendUint64(encoded, v.last)
	encoded = binary.BigEndian.AppendUint64(encoded, v.term)
	return binary.BigEndian.AppendUint32(encoded, disk.Checksum(0, encoded))
}

func decodeMark(block []byte) (value markValue, ok bool) {
	order := binary.BigEndian
	if len(block) < markValueBytes+crc32.Size || order.Uint32(block[markValueBytes:]) != disk.Checksum(0, block[:markValueBytes]) {
		return markValue{}, false
	}
	return markValue{first: order.Uint64(block), last: order.Uint64(block[8:]), term: order.Uint64(block[16:])}, true
}
