package disk

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"
)

// FreeBytes returns the space that an ordinary user can still take on the file system of path.
func FreeBytes(path string) (int64, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(path, &stat); err != nil {
		return 0, &fs.PathError{Op: "statfs", Path: path, Err: err}
	}
	return int64(stat.Bavail * uint64(stat.Bsize)), nil
}

// usedBytes returns the space that the files in and below a folder take. They may come and go meanwhile.
func usedBytes(folder string) (used int64, err error) {
	// The separator makes the walk follow a folder that is a symbolic link.
	err = filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		var stat syscall.Stat_t
		if err == nil && !entry.IsDir() {
			err = syscall.Lstat(path, &stat)
		}
		used += stat.Blocks * 512
		// The root of a volume has a lost+found that only root can read.
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return nil
		}
		return err
	})
	return used, err
}

// CapacityBytes returns what a folder could grow to.
func CapacityBytes(folder string) (int64, error) {
	used, err := usedBytes(folder)
	if err != nil {
		return 0, err
	}
	free, err := FreeBytes(folder)
	return used + free, err
}
