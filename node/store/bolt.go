package store

import (
	"errors"
	"fmt"
	"time"

	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	boltPageBytes = 4096
	// logMmapBytes is address space, not memory. Remapping waits for every reader.
	logMmapBytes = 1 << 30
)

func newBolt(path string, mmapBytes int) (*raftboltdb.BoltStore, error) {
	return raftboltdb.New(raftboltdb.Options{
		Path:                    path,
		MsgpackUseNewTimeFormat: true,
		BoltOptions: &bbolt.Options{
			// Otherwise each append after a compaction rewrites the whole list of free pages.
			NoFreelistSync:  true,
			FreelistType:    bbolt.FreelistMapType,
			InitialMmapSize: mmapBytes,
			PageSize:        boltPageBytes,
			Timeout:         time.Second,
		},
	})
}

func createBolt(path string) error {
	backend, err := newBolt(path, 0)
	if err != nil {
		return err
	}
	return backend.Close()
}

// openBolt opens a file that must exist. Opening commits a transaction, which
// also syncs whatever a killed process left in the page cache.
func openBolt(g *guard, file string, mmapBytes int) (backend *raftboltdb.BoltStore, err error) {
	err = g.catch(file, func() (err error) {
		if err := checkBoltPages(g.path(file)); err != nil {
			return err
		}
		backend, err = newBolt(g.path(file), mmapBytes)
		return err
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("%s is in use by another process: stop that process", g.path(file))
	}
	if err != nil {
		return nil, g.damage(file, err)
	}
	return backend, nil
}
