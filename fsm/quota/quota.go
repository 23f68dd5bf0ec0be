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
	// MaxMemory is the limit that was set, or 0 for the default.
	MaxMemory   int64
	LimitFactor int
}

// Encode writes the settings that a version has.
func (s Settings) Encode(w *codec.Writer, version entry.Version) {
	w.Int(s.MaxMemory)
	if version >= LimitFactorSince {
		w.Count(s.LimitFactor)
	}
}

// Decode reads what Encode wrote.
func (s *Settings) Decode(r *codec.Reader, version entry.Version) {
	s.MaxMemory = r.Int()
	if version >= LimitFactorSince {
		s.LimitFactor = r.Below(MaxLimitFactor + 1)
		r.Require(s.LimitFactor > 0, "limit factor")
	}
}

// Usage tells the memory that is charged for the data, and for the script cache.
type Usage func() (data, cache int64)

// Quota measures the state against the settings.
type Quota struct {
	Settings
	// SmallestMemory is the least that a member has, or MaxInt64 until one has told its own.
	SmallestMemory int64

	usage Usage
}

// New returns a quota with the default settings.
func New(usage Usage) *Quota {
	return &Quota{LimitFactor: 1, SmallestMemory: math.MaxInt64, usage: usage}
}

// MemoryLimit is by default a quarter of the smallest member's memory. That leaves room
// for the garbage collector and for a second copy while a snapshot is taken or installed.
func (q *Quota) MemoryLimit() int64 {
	if q.MaxMemory > 0 {
		return q.MaxMemory
	}
	return q.SmallestMemory / 4
}

// UsedBytes is the memory that counts against the limit.
func (q *Quota) UsedBytes() int64 {
	data, cache := q.usage()
	return data + cache
}

// DataBytes is UsedBytes without the script cache.
func (q *Quota) DataBytes() int64 {
	data, _ := q.usage()
	return data
}

// HasRoom reports whether so many more bytes stay within the limit.
func (q *Quota) HasRoom(bytes int64) bool { return bytes <= q.MemoryLimit()-q.UsedBytes() }
