package store

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	bolterrors "go.etcd.io/bbolt/errors"

	"raftlist/fsm/entry"
	"raftlist/node/store/bolt"
	"raftlist/node/store/wal"
)

const (
	// logMmapBytes is address space, not memory. Remapping waits for every reader.
	logMmapBytes = 1 << 30
	// reuseVersion is the first whose log may be written over old segments.
	reuseVersion entry.Version = 2
)

// LogStore names a library that keeps the Raft log. The zero value stands for
// the one that a directory has, or WAL for a new directory.
type LogStore string

// The log stores.
const (
	WAL  LogStore = "wal"
	Bolt LogStore = "bolt"
)

// UnmarshalText reads a store's name in any letter case.
func (s *LogStore) UnmarshalText(text []byte) error {
	*s = LogStore(strings.ToLower(strings.TrimSpace(string(text))))
	if *s != WAL && *s != Bolt && *s != "" {
		return errors.New("expected wal or bolt")
	}
	return nil
}

// library is the store's name in the identity file.
func (s LogStore) library() string {
	if s == Bolt {
		return "raft-boltdb"
	}
	return "raft-wal"
}

// file is where the store keeps the log, within the data directory.
func (s LogStore) file() string {
	if s == Bolt {
		return boltLogFile
	}
	return walFolder
}

func (s LogStore) create(g *guard, shares Shares) error {
	if s == Bolt {
		return bolt.Create(g.path(boltLogFile))
	}
	return wal.Create(g.path(walFolder), int(shares.SegmentBytes))
}

func (s LogStore) open(g *guard, mark *mark, shares Shares, version func() entry.Version) (*Log, error) {
	if s == Bolt {
		backend, err := openBolt(g, boltLogFile, logMmapBytes)
		if err != nil {
			return nil, err
		}
		return newLog(g, boltLogFile, boltLog{backend}, mark, deleteChunkEntries), nil
	}
	backend, err := wal.Open(g.path(walFolder), int(shares.SegmentBytes), func() bool { return version() >= reuseVersion })
	if err != nil {
		return nil, g.damage(walFolder, err)
	}
	// raft-wal deletes any number of entries with one small write.
	return newLog(g, walFolder, backend, mark, math.MaxUint32), nil
}

// logBackend keeps entries durably. It need not notice damage.
type logBackend interface {
	raft.LogStore
	io.Closer
	// Resume comes after the whole directory is verified, and before any write.
	Resume() error
}

type boltLog struct{ *raftboltdb.BoltStore }

// Resume syncs what a killed process left in the page cache, since Raft will count it as stored.
func (l boltLog) Resume() error { return l.Sync() }

func openBolt(g *guard, file string, mmapBytes int) (backend *raftboltdb.BoltStore, err error) {
	err = g.catch(file, func() (err error) {
		backend, err = bolt.Open(g.path(file), mmapBytes)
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
