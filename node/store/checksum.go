package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"

	"github.com/hashicorp/raft"
)

func checksum(sum uint32, data []byte) uint32 {
	// The standard library builds this table once and returns the same one.
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

// seal returns body followed by a line holding its checksum in hexadecimal.
func seal(body []byte) []byte {
	return fmt.Appendf(nil, "%s\n%08x\n", body, checksum(0, body))
}

func unseal(sealed []byte) ([]byte, error) {
	body := sealed[:max(0, len(sealed)-len("\n00000000\n"))]
	if !bytes.Equal(seal(body), sealed) {
		return nil, errChecksum
	}
	return body, nil
}

func readSealed(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return unseal(content)
}

func entryChecksum(entry *raft.Log) uint32 {
	header := make([]byte, 0, 48)
	header = binary.BigEndian.AppendUint64(header, entry.Index)
	header = binary.BigEndian.AppendUint64(header, entry.Term)
	header = append(header, byte(entry.Type))
	header = binary.BigEndian.AppendUint64(header, uint64(entry.AppendedAt.Unix()))
	header = binary.BigEndian.AppendUint32(header, uint32(entry.AppendedAt.Nanosecond()))
	header = binary.BigEndian.AppendUint64(header, uint64(len(entry.Data)))
	return checksum(checksum(checksum(0, header), entry.Data), entry.Extensions)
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
		return errChecksum
	}
	sum := binary.BigEndian.Uint32(entry.Extensions[end:])
	entry.Extensions = entry.Extensions[:end]
	if end == 0 {
		entry.Extensions = nil
	}
	if entry.Index != index || sum != entryChecksum(entry) {
		return errChecksum
	}
	return nil
}
