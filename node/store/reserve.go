package store

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"raftlist/node/store/disk"
)

const (
	spaceCheckInterval = time.Second
	// ampleFreeBytes is so much that a node without a backlog goes without a reserve.
	ampleFreeBytes = 4 << 30
)

// releaseReserve comes before a start writes anything. A node that stopped on a full disk must
// log the pops and take a snapshot before it can delete anything, and this is the room for that.
func (d *Dir) releaseReserve() error {
	free, err := disk.FreeBytes(d.path)
	if err != nil {
		return err
	}
	if err := os.Remove(d.guard.path(reserveFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	capacity, err := d.CapacityBytes()
	d.scaleBytes.Store(capacity)
	d.wasShort = free < SharesOf(capacity).ReserveBytes
	return err
}

// watchSpace sets the reserve aside whenever there is room for it, until the directory closes.
// After a start that was short of space it waits for a snapshot, since the replay needs more than it has taken yet.
func (d *Dir) watchSpace(startIndex uint64) {
	ticker := time.NewTicker(spaceCheckInterval)
	defer ticker.Stop()
	for reserved := int64(0); ; {
		if free, err := disk.FreeBytes(d.path); err == nil {
			d.scaleBytes.Store(max(d.scaleBytes.Load(), free))
			size := SharesOf(d.scaleBytes.Load()).ReserveBytes
			wanted := d.Version() >= blocksVersion && (free < ampleFreeBytes || d.blocks.Usage().FileBytes > 0)
			affordable := free >= 3*size && (!d.wasShort || d.SnapshotIndex() > startIndex)
			if wanted && affordable && size > reserved {
				if err := makeReserve(d.guard.path(reserveFile), size); err != nil {
					d.logger.Warn("cannot set space aside for a start on a full disk", "error", err)
				}
				reserved = size
			}
		}
		select {
		case <-d.guard.stop:
			return
		case <-ticker.C:
		}
	}
}

func makeReserve(path string, size int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, disk.FileMode)
	if err != nil {
		return err
	}
	return errors.Join(disk.Allocate(file, size), file.Close())
}
