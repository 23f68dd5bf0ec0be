package backlog

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// evict drops one file from the page cache. It syncs first, since dirty pages would stay.
func evict(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED), file.Close())
}
