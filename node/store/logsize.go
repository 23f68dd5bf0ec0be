package store

import (
	"slices"

	"github.com/hashicorp/raft"

	"raftlist/node/store/disk"
)

const (
	// EntryOverheadBytes is about what a log store adds to an entry.
	EntryOverheadBytes = 256
	stretchBytes       = 1 << 20
)

// stretch is a run of entries that ends at an index.
type stretch struct {
	last  uint64
	bytes int64
}

// logSizes knows how large each part of the log is, to a stretch, without a record for each entry.
type logSizes []stretch

func (s *logSizes) add(entry *raft.Log) {
	if len(*s) == 0 || (*s)[len(*s)-1].bytes >= stretchBytes {
		*s = append(*s, stretch{})
	}
	newest := &(*s)[len(*s)-1]
	newest.last = entry.Index
	newest.bytes += int64(entryBytes(entry)) + EntryOverheadBytes
}

func (s *logSizes) keep(kept span) {
	*s = slices.DeleteFunc(*s, func(part stretch) bool { return !kept.holds(part.last) })
}

// Bytes returns the size of the entries from one index to another, to about a MiB.
func (l *Log) Bytes(from, to uint64) (bytes int64) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for _, part := range l.sizes {
		if from <= part.last && part.last <= to {
			bytes += part.bytes
		}
	}
	return bytes
}

// FreeBytes returns the room that is left on the log's disk.
func (l *Log) FreeBytes() (int64, error) { return disk.FreeBytes(l.guard.dir) }
