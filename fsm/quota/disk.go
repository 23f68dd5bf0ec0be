package quota

import "raftlist/fsm/entry"

// DiskSince is the first version that has maxdisk.
const DiskSince entry.Version = 2

// ErrOutOfDisk is the reply to growth past the disk limit.
const ErrOutOfDisk = "OOM command not allowed when the backlog on disk > 'maxdisk'."

// DiskLimit is by default two fifths of the smallest member's disk. That leaves room
// for a second copy: the one being installed, or what was drained since the last snapshot.
func (q *Quota) DiskLimit() int64 {
	if q.MaxDisk > 0 {
		return q.MaxDisk
	}
	return q.defaultDiskLimit()
}

func (q *Quota) defaultDiskLimit() int64 { return q.SmallestDisk / 5 * 2 }

// BacklogBytes is what counts against that limit.
func (q *Quota) BacklogBytes() int64 { return q.state.BacklogBytes() }

// HasDiskRoom reports whether so many more bytes of backlog stay within the limit.
func (q *Quota) HasDiskRoom(bytes int64) bool { return bytes <= q.DiskLimit()-q.BacklogBytes() }

// DiskOverdraft is how far past the limit the backlog may go before short lists and streams stop growing too.
// Moves and timers are never refused for the disk's sake, so they would carry all that into long lists.
func (q *Quota) DiskOverdraft() int64 {
	limit := q.DiskLimit()
	backed := max(limit, q.defaultDiskLimit()) // A lower limit does not make the disk any smaller.
	return backed - limit + backed/8
}

// IsDiskOverdrawn reports whether the backlog has used up that overdraft.
func (q *Quota) IsDiskOverdrawn() bool { return !q.HasDiskRoom(-q.DiskOverdraft()) }

// Carry lets the backlog stay past the limit, for a consumer that could not go on otherwise. All that it has grown
// from a size on counts against the memory limit until it is drained, so producers gain no room by it.
func (q *Quota) Carry(fromBytes int64) {
	if q.carriedFrom == 0 {
		q.carriedFrom = max(fromBytes, 1)
	}
}

func (q *Quota) carriedBytes() int64 {
	if q.carriedFrom == 0 {
		return 0
	}
	return max(q.BacklogBytes()-max(q.carriedFrom, q.DiskLimit()), 0)
}

// EndDrainedCarry comes between ops. Within one, a pop and a larger push would raise the size at which carrying starts.
func (q *Quota) EndDrainedCarry() {
	if q.carriedFrom != 0 && q.carriedBytes() == 0 {
		q.carriedFrom = 0
	}
}
