// Package rebuild has the backup format, and makes a new cluster's first
// data directory from a backup or from one survivor of an old cluster.
package rebuild

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"raftlist/fsm"
)

const (
	magic        = "raftlist backup\n"
	version      = 1
	headerBytes  = int64(len(magic)) + 4
	summaryBytes = 4 * 8
	trailerBytes = summaryBytes + sha256.Size
)

// Summary describes a state.
type Summary struct {
	// Index is the last log entry in it, and Millis that entry's Unix time.
	Index  uint64
	Millis int64
	Keys   uint64
	// Digest is of the data alone.
	Digest uint64
}

func summarise(state *fsm.Snapshot, millis int64, digest uint64) Summary {
	return Summary{Index: state.Index, Millis: millis, Keys: uint64(state.Keys()), Digest: digest}
}

func (s Summary) String() string {
	return fmt.Sprintf("keys: %d\nas of: %s (log entry %d)\ndata digest: %016x",
		s.Keys, time.UnixMilli(s.Millis).UTC().Format(time.RFC3339), s.Index, s.Digest)
}

// WriteBackup writes a whole backup file of a state whose last entry has the given time.
func WriteBackup(sink io.Writer, state *fsm.Snapshot, millis int64) error {
	hash := sha256.New()
	hashed := io.MultiWriter(sink, hash)
	if _, err := hashed.Write(binary.BigEndian.AppendUint32([]byte(magic), version)); err != nil {
		return err
	}
	digest, err := state.EncodeBackup(hashed)
	if err != nil {
		return err
	}
	if err := binary.Write(hashed, binary.BigEndian, summarise(state, millis, digest)); err != nil {
		return err
	}
	_, err = sink.Write(hash.Sum(nil))
	return err
}

// Backup is a file that has been checked.
type Backup struct {
	Summary
	snapshot *io.SectionReader
}

// Check reads a whole backup in constant memory. It writes what it reads to watcher.
func Check(file *os.File, watcher io.Writer) (Backup, error) {
	info, err := file.Stat()
	if err != nil {
		return Backup{}, err
	}
	if !info.Mode().IsRegular() {
		return Backup{}, errors.New("it is not a regular file; give a file that `raftlist backup` wrote")
	}
	size := info.Size()
	if err := checkHeader(file, size); err != nil {
		return Backup{}, err
	}
	hash, trailer := sha256.New(), make([]byte, trailerBytes)
	if _, err := io.Copy(io.MultiWriter(hash, watcher), io.NewSectionReader(file, 0, size-sha256.Size)); err != nil {
		return Backup{}, err
	}
	if _, err := file.ReadAt(trailer, size-trailerBytes); err != nil {
		return Backup{}, err
	}
	if !bytes.Equal(hash.Sum(nil), trailer[summaryBytes:]) {
		return Backup{}, damaged("its checksum does not match")
	}
	backup := Backup{snapshot: io.NewSectionReader(file, headerBytes, size-headerBytes-trailerBytes)}
	_, err = binary.Decode(trailer, binary.BigEndian, &backup.Summary)
	return backup, err
}

func checkHeader(file io.ReaderAt, size int64) error {
	header := make([]byte, min(size, headerBytes))
	if _, err := file.ReadAt(header, 0); err != nil {
		return err
	}
	if start := min(len(header), len(magic)); string(header[:start]) != magic[:start] {
		return errors.New("it is not a raftlist backup, or its start is damaged; give a file that `raftlist backup` wrote, uncompressed")
	}
	if size < headerBytes+trailerBytes {
		return damaged(fmt.Sprintf("it has only %d bytes", size))
	}
	if found := binary.BigEndian.Uint32(header[len(magic):]); found > version {
		return fmt.Errorf("it has backup format %d and this raftlist reads up to format %d: run a newer raftlist, unless the file is damaged", found, version)
	}
	return nil
}

func damaged(sign string) error {
	return fmt.Errorf("it is damaged or cut short (%s); copy it again, or use another backup", sign)
}
