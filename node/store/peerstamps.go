package store

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"os"
	"slices"
	"sync"

	"raftlist/node/store/disk"
)

const (
	// keptPeerStarts is how many starts of each node are remembered. Older ones count
	// when a copy has been started, and let in, by members that could not tell.
	keptPeerStarts = 4
	// The stamps are a block after the marks: a checksum, then a node and a stamp in each row.
	peerStampsOffset = markCount * markBlockBytes
	stampRows        = (markBlockBytes - crc32.Size) / 32
)

type stampRow struct {
	Node  uint64
	Stamp Stamp
}

// PeerStamps is how far other nodes are known to have got. Like a mark, every value that
// it ever had stays true, so a crash that loses the latest ones raises no false alarm.
type PeerStamps struct {
	guard *guard
	file  *os.File

	mu       sync.Mutex
	stamps   map[uint64][]Stamp // one for each start, oldest first
	newStart bool               // since the last Save
}

func openPeerStamps(g *guard, marks *os.File) *PeerStamps {
	s := &PeerStamps{guard: g, file: marks, stamps: map[uint64][]Stamp{}}
	block, rows := make([]byte, markBlockBytes), make([]stampRow, stampRows)
	if _, err := marks.ReadAt(block, peerStampsOffset); err != nil || binary.BigEndian.Uint32(block) != disk.Checksum(0, block[crc32.Size:]) {
		return s // never written, or torn
	}
	_, _ = binary.Decode(block[crc32.Size:], binary.BigEndian, rows) // They fit.
	for _, row := range rows {
		if row.Node != 0 {
			s.stamps[row.Node] = append(s.stamps[row.Node], row.Stamp)
		}
	}
	return s
}

// Of returns what is known of a node.
func (s *PeerStamps) Of(node uint64) []Stamp {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.stamps[node])
}

// Note takes a stamp, and reports whether it was news.
func (s *PeerStamps) Note(node uint64, stamp Stamp) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.note(node, stamp)
}

func (s *PeerStamps) note(node uint64, stamp Stamp) bool {
	known := s.stamps[node]
	i, found := slices.BinarySearchFunc(known, stamp, func(a, b Stamp) int { return cmp.Compare(a.Boot, b.Boot) })
	switch {
	case found && compareProgress(stamp, known[i]) > 0:
		known[i] = stamp
	case found || i == 0 && len(known) >= keptPeerStarts:
		return false
	default:
		known = slices.Insert(known, i, stamp)
		s.stamps[node], s.newStart = known[max(len(known)-keptPeerStarts, 0):], true
	}
	return true
}

func (s *PeerStamps) newest(node uint64) (stamp Stamp) {
	if known := s.stamps[node]; len(known) > 0 {
		stamp = known[len(known)-1]
	}
	return stamp
}

// NoteFollower takes a node's acknowledgement, over a connection whose stamp was noted.
// The newest start is then the one that answered or a later one, of which it is just as true.
func (s *PeerStamps) NoteFollower(node, term, index uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.note(node, Stamp{s.newest(node).Boot, term, index})
}

// NoteLeader takes an index that a term's leader has on disk. It counts once the node
// has been seen in that term, which shows the start: no leadership outlasts one.
func (s *PeerStamps) NoteLeader(node, term, index uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	newest := s.newest(node)
	return newest.Term == term && s.note(node, Stamp{newest.Boot, term, index})
}

// Save writes what is known of the members. It syncs only for a new start, since the rest changes with every entry.
func (s *PeerStamps) Save(isMember func(node uint64) bool) error {
	s.mu.Lock()
	var rows []stampRow
	for _, node := range slices.Sorted(maps.Keys(s.stamps)) {
		for _, stamp := range s.stamps[node] {
			rows = append(rows, stampRow{node, stamp})
		}
	}
	mustSync := s.newStart
	s.newStart = false
	s.mu.Unlock()

	rows = slices.DeleteFunc(rows, func(row stampRow) bool { return !isMember(row.Node) })
	block := make([]byte, markBlockBytes)
	_, _ = binary.Encode(block[crc32.Size:], binary.BigEndian, rows[:min(len(rows), stampRows)]) // They fit.
	binary.BigEndian.PutUint32(block, disk.Checksum(0, block[crc32.Size:]))
	return s.guard.write(marksFile, func() error {
		if _, err := s.file.WriteAt(block, peerStampsOffset); err != nil || !mustSync {
			return err
		}
		return s.file.Sync()
	})
}
