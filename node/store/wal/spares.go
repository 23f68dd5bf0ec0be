package wal

import (
	"os"
	"sync"

	"raftlist/node/store/disk"
)

const (
	// maxSpares is about what one compaction deletes.
	maxSpares = 6
	// A disk with fewer segments' worth free gets the space back instead.
	roomySegments = 16
)

// spares are the files of deleted segments, kept to be written over. That takes a disk about half as long as
// freeing one file and filling another. They keep their names, so the next start deletes them as unlisted.
type spares struct {
	mu    sync.Mutex
	paths []string
}

// offer reports whether it has kept a file.
func (s *spares) offer(path string, segmentBytes int64) bool {
	info, err := os.Stat(path)
	if err != nil || info.Size() < segmentBytes || info.Size() > 2*segmentBytes {
		return false
	}
	if free, err := disk.FreeBytes(path); err != nil || free < roomySegments*segmentBytes {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.paths) == maxSpares {
		return false
	}
	s.paths = append(s.paths, path)
	return true
}

func (s *spares) take() (path string, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.paths) == 0 {
		return "", false
	}
	path, s.paths = s.paths[0], s.paths[1:]
	return path, true
}
