package faults

import (
	"errors"
	"os"
	"slices"
	"syscall"
)

// inode identifies a file in one data directory, through any renaming.
type inode uint64

func inodeOf(info os.FileInfo) inode { return inode(info.Sys().(*syscall.Stat_t).Ino) }

// undoLog can take each file back to its last sync.
type undoLog map[inode]*dirtyFile

type dirtyFile struct {
	file       *os.File // keeps the inode from being reused
	syncedSize int64
	replaced   []extent // one for each write, oldest first
}

type extent struct {
	offset int64
	data   []byte
}

// save keeps what a write is about to replace. It takes over file.
func (u undoLog) save(file *os.File, info os.FileInfo, offset, length int64) error {
	dirty := u[inodeOf(info)]
	if dirty == nil {
		dirty = &dirtyFile{file: file, syncedSize: info.Size()}
		u[inodeOf(info)] = dirty
	} else if err := file.Close(); err != nil {
		return err
	}
	old := make([]byte, max(0, min(length, min(info.Size(), dirty.syncedSize)-offset)))
	_, err := dirty.file.ReadAt(old, offset)
	dirty.replaced = append(dirty.replaced, extent{offset, old})
	return err
}

func (u undoLog) forget(id inode) {
	if dirty := u[id]; dirty != nil {
		_ = dirty.file.Close()
		delete(u, id)
	}
}

func (u undoLog) rollBack() (writes int, err error) {
	for id, dirty := range u {
		for _, old := range slices.Backward(dirty.replaced) {
			_, writeErr := dirty.file.WriteAt(old.data, old.offset)
			err = errors.Join(err, writeErr)
		}
		writes += len(dirty.replaced)
		err = errors.Join(err, dirty.file.Truncate(dirty.syncedSize))
		u.forget(id)
	}
	return writes, err
}
