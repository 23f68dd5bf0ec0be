package fsm

import (
	"math"

	"raftlist/fsm/entry"
)

// memoryLimit is by default a quarter of the smallest member's memory. That leaves room
// for the garbage collector and for a second copy while a snapshot is taken or installed.
func (m *Machine) memoryLimit() int64 {
	if m.maxMemory > 0 {
		return m.maxMemory
	}
	return m.smallestMemory() / 4
}

// smallestMemory is MaxInt64 until a member has told its own.
func (m *Machine) smallestMemory() int64 {
	smallest := int64(math.MaxInt64)
	for _, member := range m.members {
		if member.Profile.MemoryBytes > 0 {
			smallest = min(smallest, member.Profile.MemoryBytes)
		}
	}
	return smallest
}

func (m *Machine) hasRoom(bytes int64) bool { return bytes <= m.memoryLimit()-m.UsedBytes() }

// UsedBytes is the memory that counts against the limit.
func (m *Machine) UsedBytes() int64 { return m.dataBytes() + m.scripts.bytes() }

func (m *Machine) dataBytes() int64 { return m.keys.Bytes() + m.queues.bytes() }

// Stats are figures about the state.
type Stats struct {
	UsedBytes, MaxBytes int64
	Databases           [entry.Databases]DatabaseStats
}

// DatabaseStats counts a database's keys, and those of them with an expiry.
type DatabaseStats struct{ Keys, Expiring int }

// Stats returns current figures.
func (m *Machine) Stats() Stats {
	stats := Stats{UsedBytes: m.UsedBytes(), MaxBytes: m.memoryLimit()}
	for db := range stats.Databases {
		stats.Databases[db].Keys, stats.Databases[db].Expiring = m.keys.Len(db)
	}
	return stats
}
