package store

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"raftlist/node/refusal"
	"raftlist/node/store/bolt"
	"raftlist/node/store/disk"
)

const (
	identityFile    = "identity"
	marksFile       = "marks"
	boltLogFile     = "log.db"
	walFolder       = "log"
	stableFile      = "stable.db"
	snapshotsFolder = "snapshots"
	// blocksFolder is there only while something is sealed.
	blocksFolder = "blocks"
	// reserveFile holds only space, and is made by a running node.
	reserveFile = "reserve"
)

// dataFiles lists what is created after the identity file.
func dataFiles(logStore LogStore) []string {
	return []string{marksFile, logStore.file(), stableFile, snapshotsFolder}
}

// lockDirectory locks the directory itself, so there is no lock file for
// anyone to delete and nothing is written into a directory that is not ours.
func lockDirectory(path string) (*flock.Flock, error) {
	if err := os.MkdirAll(path, disk.FolderMode); err != nil {
		return nil, fmt.Errorf("create data directory: %w; choose another with --data", err)
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock data directory %s: %w", path, err)
	}
	if !locked {
		return nil, fmt.Errorf("data directory %s is in use by another process: stop that process, or give this node its own directory with --data", path)
	}
	return lock, nil
}

// claim returns the directory's identity record, writing the first one if the
// directory is empty. That record has boot number 0 until creation is complete.
func claim(g *guard, logger *slog.Logger, logStore LogStore) (identityRecord, error) {
	names, leftovers, err := listDirectory(g.dir)
	if err != nil {
		return identityRecord{}, err
	}
	var record identityRecord
	switch {
	case slices.Contains(names, marksFile), slices.Contains(names, stableFile), slices.Contains(names, identityFile):
		record, err = readIdentity(g)
	case len(names) > 0:
		err = refusal.Mark(fmt.Errorf("%s is not a raftlist data directory and is not empty (it holds %q): choose a new or empty directory with --data", g.dir, names[0]))
	default:
		record = newIdentityRecord(logStore)
		err = writeIdentity(g.dir, record)
	}
	if err != nil {
		return record, err
	}
	if logStore != "" && logStore != record.logStore() {
		return record, refusal.Mark(fmt.Errorf("data directory %s was made with --log-store %s and cannot change to %s: leave the flag out, or replace this node with one that starts from an empty directory", g.dir, record.logStore(), logStore))
	}
	// A mounted volume may belong to someone else. Its files are private anyway.
	if err := os.Chmod(g.dir, disk.FolderMode); err != nil {
		logger.Warn("cannot make the data directory private", "error", err)
	}
	return record, disk.RemoveAll(g.dir, leftovers)
}

// listDirectory sets apart the temporary files of interrupted identity writes.
func listDirectory(path string) (names, leftovers []string, err error) {
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case strings.TrimRight(name, "0123456789") == "."+identityFile && name != "."+identityFile:
			leftovers = append(leftovers, name)
		case name != "lost+found":
			names = append(names, name)
		}
	}
	return names, leftovers, err
}

// createFiles starts afresh, since an earlier attempt may have stopped anywhere.
func createFiles(g *guard, logStore LogStore, shares Shares) error {
	dir := g.dir
	if err := refuseUsedFiles(dir); err != nil {
		return err
	}
	if err := disk.RemoveAll(dir, dataFiles(logStore)); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(dir, snapshotsFolder), disk.FolderMode); err != nil {
		return err
	}
	if err := logStore.create(g, shares); err != nil {
		return err
	}
	if err := bolt.Create(filepath.Join(dir, stableFile)); err != nil {
		return err
	}
	if err := disk.WriteSynced(filepath.Join(dir, marksFile), emptyMarks()); err != nil {
		return err
	}
	return disk.SyncAncestors(dir)
}

// refuseUsedFiles keeps an identity file that was rolled back to its very
// first version from passing for an unfinished creation.
func refuseUsedFiles(dir string) error {
	if content, err := os.ReadFile(filepath.Join(dir, marksFile)); err == nil && identityWasMarked(content) {
		return &DamageError{Dir: dir, File: identityFile, Cause: disk.ErrRolledBack}
	}
	return nil
}
