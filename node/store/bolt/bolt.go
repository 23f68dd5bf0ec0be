// Package bolt opens the bbolt files of a data directory, as stores for Raft.
package bolt

import (
	"time"

	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
)

const pageBytes = 4096

func open(path string, mmapBytes int) (*raftboltdb.BoltStore, error) {
	return raftboltdb.New(raftboltdb.Options{
		Path:                    path,
		MsgpackUseNewTimeFormat: true,
		BoltOptions: &bbolt.Options{
			// Otherwise each append after a compaction rewrites the whole list of free pages.
			NoFreelistSync:  true,
			FreelistType:    bbolt.FreelistMapType,
			InitialMmapSize: mmapBytes,
			PageSize:        pageBytes,
			Timeout:         time.Second,
		},
	})
}

// Create makes an empty file.
func Create(path string) error {
	backend, err := open(path, 0)
	if err != nil {
		return err
	}
	return backend.Close()
}

// Open checks the shape of a file, which must exist, and opens it. Opening commits a
// transaction, which also syncs whatever a killed process left in the page cache.
func Open(path string, mmapBytes int) (*raftboltdb.BoltStore, error) {
	if err := checkPages(path); err != nil {
		return nil, err
	}
	return open(path, mmapBytes)
}
