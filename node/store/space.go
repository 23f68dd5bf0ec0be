package store

import (
	"errors"

	"raftlist/node/store/disk"
)

// errNoRoom ends a snapshot that would fill the disk. The node goes on, since consumers may yet make the state smaller.
var errNoRoom = errors.New("the disk has no room for it: free some space")

// CapacityBytes returns what the directory could grow to: the free space on its disk, plus what it takes now.
// It looks at every file, so it is no call for a hot path.
func (d *Dir) CapacityBytes() (int64, error) { return disk.CapacityBytes(d.path) }

// ScaleBytes is the capacity by which files are sized: as of Open, or the most that has been free since.
func (d *Dir) ScaleBytes() int64 { return d.scaleBytes.Load() }

// Shares divides a disk among the files that are not data. On a disk of 2 GiB each reaches its full size.
type Shares struct {
	// The log grows by the size of the state between two snapshots, within these bounds. The upper one prevails.
	MinGrowthBytes, MaxGrowthBytes int64
	// TrailingBytes of the log stay after a snapshot, so that a follower a little behind needs none.
	TrailingBytes int64
	// SegmentBytes is the size of the log's files, which take their space ahead of use.
	SegmentBytes int64
	// ReserveBytes is set aside for a start on a full disk.
	ReserveBytes int64
}

// SharesOf returns the shares of an empty disk with a capacity.
func SharesOf(capacityBytes int64) Shares {
	segment := min(max(capacityBytes/128&^(64<<10-1), 512<<10), 16<<20)
	return Shares{MinGrowthBytes: 4 * segment, MaxGrowthBytes: capacityBytes / 2, TrailingBytes: 2 * segment, SegmentBytes: segment, ReserveBytes: 4 * segment}
}

// Shares returns the shares for the space that is free now. The less that is, the sooner and the further the log is shortened.
func (d *Dir) Shares() Shares {
	s := SharesOf(d.ScaleBytes())
	if free, err := disk.FreeBytes(d.path); err == nil {
		s.MaxGrowthBytes = max(free/2, 128<<10)
		s.TrailingBytes = min(s.TrailingBytes, s.MaxGrowthBytes/2)
	}
	return s
}

// LogRoomBytes returns the part of a disk that is not there for data: an eighth, from 8 to 256 MiB. The log goes on
// growing while a snapshot is taken, and its first and last segments are only partly used.
func LogRoomBytes(capacityBytes int64) int64 {
	s := SharesOf(capacityBytes)
	return 2*s.MinGrowthBytes + s.TrailingBytes + 2*s.SegmentBytes + s.ReserveBytes
}

// checkRoom is for a snapshot that has written some bytes and has more. It leaves room for the log and blocks meanwhile.
func checkRoom(dir string, written, more int64) error {
	free, err := disk.FreeBytes(dir)
	if err == nil && free-more < min((written+more)/4, 16<<20) {
		return errNoRoom
	}
	return nil
}
