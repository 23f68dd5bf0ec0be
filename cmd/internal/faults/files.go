package faults

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"github.com/hashicorp/go-msgpack/v2/codec"
	"go.etcd.io/bbolt"

	"raftlist/cmd/internal/localcluster"
)

// File is a kind of file in a data directory.
type File string

// The files that can be damaged.
const (
	Log      File = "log"
	Snapshot File = "snapshot"
)

// Folders in a data directory.
const snapshotsFolder, blocksFolder = "snapshots", "blocks"

// ErrNoSnapshot reports a node that has not finished a snapshot yet.
var ErrNoSnapshot = errors.New("the node has no snapshot")

// FlipBit inverts one bit of live data in a stopped node's file, and says which.
func FlipBit(node *localcluster.Node, file File, random *rand.Rand) (string, error) {
	path, offset, err := livePlace(node, file, random)
	if err != nil {
		return "", err
	}
	opened, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	bit, content := random.IntN(8), []byte{0}
	if _, err = opened.ReadAt(content, offset); err == nil {
		_, err = opened.WriteAt([]byte{content[0] ^ 1<<bit}, offset)
	}
	return fmt.Sprintf("flipped bit %d of byte %d in %s's %s", bit, offset, node.Name, file), errors.Join(err, opened.Close())
}

// CutShort truncates a stopped node's file within its live data, and says where.
func CutShort(node *localcluster.Node, file File, random *rand.Rand) (string, error) {
	path, offset, err := livePlace(node, file, random)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("cut %s's %s to %d bytes", node.Name, file, offset), os.Truncate(path, offset)
}

func livePlace(node *localcluster.Node, file File, random *rand.Rand) (path string, offset int64, err error) {
	if node.Running() {
		return "", 0, fmt.Errorf("stop %s before damaging its %s", node.Name, file)
	}
	if file == Snapshot {
		return placeInSnapshot(node.DataDir, random)
	}
	return placeInLog(node.DataDir, random)
}

// placeInLog picks a byte of an entry that the log still holds, in either log store.
func placeInLog(dataDir string, random *rand.Rand) (path string, offset int64, err error) {
	path = filepath.Join(dataDir, "log.db")
	if _, err := os.Stat(path); err != nil {
		return placeInWAL(filepath.Join(dataDir, "log"), random)
	}
	offset, err = placeInBolt(path, random)
	return path, offset, err
}

func placeInSnapshot(dataDir string, random *rand.Rand) (path string, offset int64, err error) {
	folder := filepath.Join(dataDir, snapshotsFolder)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return "", 0, err
	}
	var newest uint64
	for _, entry := range entries {
		var term, index uint64
		_, err := fmt.Sscanf(entry.Name(), "%d-%d-", &term, &index)
		if err == nil && index >= newest && !strings.HasSuffix(entry.Name(), ".tmp") {
			newest, path = index, filepath.Join(folder, entry.Name(), "state.bin")
		}
	}
	if path == "" {
		return "", 0, ErrNoSnapshot
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", 0, err
	}
	return path, random.Int64N(info.Size()), nil
}

// placeInBolt picks a byte of an entry's payload in the file's current tree.
// Much of a bbolt file is free pages and stale copies, where damage means nothing.
func placeInBolt(path string, random *rand.Rand) (offset int64, err error) {
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return 0, err
	}
	defer func() { _ = db.Close() }()
	err = db.View(func(tx *bbolt.Tx) error {
		var payloads [][]byte
		if bucket := tx.Bucket([]byte("logs")); bucket != nil {
			cursor := bucket.Cursor()
			for key, entry := cursor.First(); key != nil; key, entry = cursor.Next() {
				if payload := entryPayload(entry); len(payload) > 0 {
					payloads = append(payloads, payload)
				}
			}
		}
		if len(payloads) == 0 {
			return fmt.Errorf("%s holds no entry", path)
		}
		// Values point into the mapped file, so an address gives an offset.
		payload := payloads[random.IntN(len(payloads))]
		offset = int64(uintptr(unsafe.Pointer(&payload[random.IntN(len(payload))])) - db.Info().Data)
		if offset < 0 || offset >= tx.Size() {
			return fmt.Errorf("cannot tell where the entries of %s lie", path)
		}
		return nil
	})
	return offset, err
}

// entryPayload finds an entry's data within its stored form.
func entryPayload(stored []byte) []byte {
	var entry struct{ Data []byte }
	if codec.NewDecoderBytes(stored, &codec.MsgpackHandle{}).Decode(&entry) != nil {
		return nil
	}
	start := bytes.Index(stored, entry.Data)
	return stored[start : start+len(entry.Data)]
}
