package store

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/hashicorp/raft"

	"raftlist/node/store/disk"
)

func entryChecksum(entry *raft.Log) uint32 {
	header := make([]byte, 0, 48)
	header = binary.BigEndian.AppendUint64(header, entry.Index)
	header = binary.BigEndian.AppendUint64(header, entry.Term)
	header = append(header, byte(entry.Type))
	header = binary.BigEndian.AppendUint64(header, uint64(entry.AppendedAt.Unix()))
	header = binary.BigEndian.AppendUint32(header, uint32(entry.AppendedAt.Nanosecond()))
	header = binary.BigEndian.AppendUint64(header, uint64(len(entry.Data)))
	return disk.Checksum(disk.Checksum(disk.Checksum(0, header), entry.Data), entry.Extensions)
}

// sealEntries returns copies that share their data with entries and carry a
// checksum at the end of Extensions.
func sealEntries(entries []*raft.Log) []*raft.Log {
	copies := make([]raft.Log, len(entries))
	sealed := make([]*raft.Log, len(entries))
	for i, entry := range entries {
		copies[i] = *entry
		copies[i].Extensions = binary.BigEndian.AppendUint32(bytes.Clone(entry.Extensions), entryChecksum(entry))
		sealed[i] = &copies[i]
	}
	return sealed
}

// unsealEntry checks an entry read from index and strips its checksum.
func unsealEntry(entry *raft.Log, index uint64) error {
	end := len(entry.Extensions) - crc32.Size
	if end < 0 {
		return disk.ErrChecksum
	}
	sum := binary.BigEndian.Uint32(entry.Extensions[end:])
	entry.Extensions = entry.Extensions[:end]
	if end == 0 {
		entry.Extensions = nil
	}
	if entry.Index != index || sum != entryChecksum(entry) {
		return disk.ErrChecksum
	}
	return nil
}
