// Package quota holds the replicated limits that an operator sets, and measures the state against them.
package quota

import (
	"math"

	"raftlist/fsm/codec"
	"raftlist/fsm/entry"
)

const (
	// LimitFactorSetting multiplies the bounds on a script or transaction, by up to MaxLimitFactor.
	LimitFactorSetting = "script-limit-factor"
	MaxLimitFactor     = 1000
	// LimitFactorSince is the first version that has that setting.
	LimitFactorSince entry.Version = 2
)

// ErrOutOfMemory is the reply to growth past the memory limit.
const ErrOutOfMemory = "OOM command not allowed when used memory > 'maxmemory'."

// Settings are the operator's choices that change results.
type Settings struct {
	// MaxMemory and MaxDisk are the limits that were set, or 0 for the defaults.
	MaxMemory, MaxDisk int64
	LimitFactor        int
	// The rest is no choice, but is saved and undone with them.

	// Drawn is how much of their overdraft takes have used.
	Drawn int64
	// carriedFrom, unless it is 0, is the size past which the backlog counts as memory.
	carriedFrom int64
}

// Encode writes the settings that a version has.
func (s Settings) Encode(w *codec.Writer, version entry.Version) {
	w.Int(s.MaxMemory)
	if version >= LimitFactorSince {
		w.Count(s.LimitFactor)
	}
	if version >= DiskSince {
		w.Int(s.MaxDisk)
		w.Int(s.Drawn)
		w.Int(s.carriedFrom)
	}
}

// Decode reads what Encode wrote.
func (s *Settings) Decode(r *codec.Reader, version entry.Version) {
	s.MaxMemory = r.Int()
	if version >= LimitFactorSince {
		s.LimitFactor = r.Below(MaxLimitFactor + 1)
		r.Require(s.LimitFactor > 0, "limit factor")
	}
	if version >= DiskSince {
		s.MaxDisk, s.Drawn, s.carriedFrom = r.Int(), r.Int(), r.Int()
	}
}

// State tells what is charged: memory for the data and for the script cache, and disk space for the backlog.
type State interface {
	DataBytes() int64
	CacheBytes() int64
	BacklogBytes() int64
}

// Quota measures the state against the settings.
type Quota struct {
	Settings
	// SmallestMemory and SmallestDisk are the least that a member has for data, or MaxInt64 until one has told its own.
	SmallestMemory, SmallestDisk int64

	state State
}

// New returns a quota with the default settings.
func New(state State) *Quota {
	return &Quota{LimitFactor: 1, SmallestMemory: math.MaxInt64, SmallestDisk: math.MaxInt64, state: state}
}

// MemoryLimit is by default a quarter of the smallest member's memory. That leaves room
// for the garbage collector and for a second copy of what changes while a snapshot is taken.
func (q *Quota) MemoryLimit() int64 {
	if q.MaxMemory > 0 {
		return q.MaxMemory
	}
	return q.defaultMemoryLimit()
}

// defaultMemoryLimit also follows the disk, which has to hold two snapshots beside the backlog.
func (q *Quota) defaultMemoryLimit() int64 {
	if q.SmallestDisk == math.MaxInt64 {
		return q.SmallestMemory / 4
	}
	return min(q.SmallestMemory/4, q.SmallestDisk/8)
}

// UsedBytes is the memory that counts against the limit.
func (q *Quota) UsedBytes() int64 {
	return q.state.DataBytes() + q.state.CacheBytes() + q.carriedBytes()
}

// DataBytes is UsedBytes without the script cache and the carried backlog.
func (q *Quota) DataBytes() int64 { return q.state.DataBytes() }

// HasRoom reports whether so many more bytes stay within the limit.
func (q *Quota) HasRoom(bytes int64) bool { return bytes <= q.MemoryLimit()-q.UsedBytes() }
