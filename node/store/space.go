package store

import "raftlist/node/store/disk"

// CapacityBytes returns what the directory could grow to: the free space on its disk, plus what it takes now.
// It looks at every file, so it is no call for a hot path.
func (d *Dir) CapacityBytes() (int64, error) { return disk.CapacityBytes(d.path) }

// Shares divides a disk among the files that are not data. On a disk of 2 GiB each reaches its full size.
type Shares struct {
	// GrowthBytes is the least that the log grows by between two snapshots.
	GrowthBytes int64
	// TrailingBytes of the log stay after a snapshot, so that a follower a little behind needs none.
	TrailingBytes int64
	// SegmentBytes is the size of the log's files, which take their space ahead of use.
	SegmentBytes int64
	// ReserveBytes is set aside for a start on a full disk.
	ReserveBytes int64
}

// SharesOf returns the shares of a disk with a capacity.
func SharesOf(capacityBytes int64) Shares {
	segment := min(max(capacityBytes/128&^(64<<10-1), 256<<10), 16<<20)
	return Shares{GrowthBytes: 4 * segment, TrailingBytes: 2 * segment, SegmentBytes: segment, ReserveBytes: 4 * segment}
}

// LogRoomBytes returns the part of a disk that is not there for data: an eighth, and at most 256 MiB. The log goes on
// growing while a snapshot is taken, and its first and last segments are only partly used.
func LogRoomBytes(capacityBytes int64) int64 {
	s := SharesOf(capacityBytes)
	return 2*s.GrowthBytes + s.TrailingBytes + 2*s.SegmentBytes + s.ReserveBytes
}
