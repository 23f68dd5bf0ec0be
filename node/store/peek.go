package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// IsDataDirectory reports whether a node, a restore or a recovery has made its files in path. It need not be able to read them.
func IsDataDirectory(path string) bool {
	for _, name := range []string{identityFile, marksFile, stableFile} {
		if _, err := os.Stat(filepath.Join(path, name)); err != nil {
			return false
		}
	}
	return true
}

// IsClusterless reports, without opening it, whether a node on the directory at path would found or join a cluster.
func IsClusterless(path string) bool {
	if _, err := os.Stat(filepath.Join(path, identityFile)); errors.Is(err, fs.ErrNotExist) {
		return true
	}
	record, err := readIdentity(newGuard(path))
	return err == nil && record.Identity.Cluster == 0
}

// IsUnfinished reports whether path is where a restore or recovery prepares a directory's content.
func IsUnfinished(path string) bool { return filepath.Base(path) == stagingFolder }
