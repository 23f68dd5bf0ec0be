package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"raftlist/node/store/disk"
)

// stagingFolder is where a directory's next content is made. It is inside, since the directory may be a mount point.
const stagingFolder = "unfinished"

// Seed fills a directory that has just been made, with a new node id.
type Seed func(*Dir) error

// Create makes a seeded directory at path, which must be missing or empty. After an
// error it is as it was. What a crash leaves is refused by Open, never taken for empty.
func Create(path string, seed Seed) (err error) {
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	missing := missingFolders(path)
	lock, err := lockDirectory(path)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	names, _, err := listDirectory(path)
	if err != nil {
		return err
	}
	if names = slices.DeleteFunc(names, func(name string) bool { return name == stagingFolder && isStaging(path) }); len(names) > 0 {
		return fmt.Errorf("%s is not empty (it holds %q): move it aside, or choose a new or empty directory with --data", path, names[0])
	}
	if err = stage(path, WAL, seed); err == nil {
		err = install(path, WAL)
	}
	if err != nil {
		err = errors.Join(err, disk.RemoveAll(path, append(dataFiles(WAL), blocksFolder, identityFile, stagingFolder)))
		for _, folder := range missing {
			_ = os.Remove(folder) // It stays if someone else has put something there.
		}
	}
	return err
}

// isStaging tells what an interrupted Create left from a user's folder of the same name.
func isStaging(path string) bool {
	_, err := readIdentity(newGuard(filepath.Join(path, stagingFolder)))
	return err == nil
}

// missingFolders returns path and its ancestors, for as long as they do not exist.
func missingFolders(path string) (missing []string) {
	for ; ; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return missing
		}
		missing = append(missing, path)
	}
}

// OpenExisting is Open for a directory that a node has used.
func OpenExisting(path string) (*Dir, error) {
	if _, err := os.Stat(filepath.Join(path, identityFile)); err != nil {
		return nil, fmt.Errorf("%s is not a raftlist data directory (%w): give the node's own with --data", path, err)
	}
	return Open(path, Options{})
}

// Replace copies the directory to copyPath, which must not exist, and then swaps its
// content for a seeded one. Nothing may be using it, and afterwards it can only be closed.
// The blocks stay where they are: the seed's snapshot names this directory's, and it seals none into the new one.
func (d *Dir) Replace(copyPath string, seed Seed) error {
	// The seed may still read and write blocks. The stores may be deleting files in the background.
	err := d.Try(func() error { return stage(d.path, d.logStore(), seed) })
	if err == nil {
		err = errors.Join(d.blocks.store.Sync(), d.blocks.store.Close(), d.log.backend.Close())
	}
	if err == nil {
		if err = d.copyTo(copyPath); err != nil {
			err = fmt.Errorf("copying %s to %s: %w; nothing was changed, and --copy chooses another place", d.path, copyPath, err)
		}
	}
	if err != nil {
		return errors.Join(err, disk.RemoveAll(d.path, []string{stagingFolder}))
	}
	// The identity goes first and comes last, so Open refuses any mixture.
	err = os.Remove(filepath.Join(d.path, identityFile))
	if err == nil {
		err = disk.Sync(d.path)
	}
	if err == nil {
		err = disk.RemoveAll(d.path, dataFiles(d.logStore()))
	}
	if err == nil {
		err = install(d.path, d.logStore())
	}
	if err != nil {
		return fmt.Errorf("%w; the old data is whole in %s", err, copyPath)
	}
	return nil
}

func (d *Dir) copyTo(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if relative, err := filepath.Rel(d.path, path); err == nil && filepath.IsLocal(relative) {
		return errors.New("the copy cannot be inside the directory")
	}
	if err := os.Mkdir(path, disk.FolderMode); err != nil {
		return err
	}
	for _, name := range contentOf(d.path, d.logStore()) {
		if err := disk.CopySynced(filepath.Join(d.path, name), filepath.Join(path, name), isBlockFile); err != nil {
			return errors.Join(err, os.RemoveAll(path))
		}
	}
	return errors.Join(disk.Sync(path), disk.SyncAncestors(path))
}

// isBlockFile reports whether a file is one of those that hold the blocks, which are deleted but never changed.
func isBlockFile(path string) bool { return filepath.Ext(path) == ".sst" }

// contentOf lists what a directory has, with the identity last.
func contentOf(path string, logStore LogStore) []string {
	names := dataFiles(logStore)
	if _, err := os.Lstat(filepath.Join(path, blocksFolder)); !errors.Is(err, fs.ErrNotExist) {
		names = append(names, blocksFolder)
	}
	return append(names, identityFile)
}

func stage(path string, logStore LogStore, seed Seed) error {
	if err := disk.RemoveAll(path, []string{stagingFolder}); err != nil {
		return err
	}
	staged, err := Open(filepath.Join(path, stagingFolder), Options{LogStore: logStore})
	if err != nil {
		return err
	}
	return errors.Join(staged.Try(func() error { return seed(staged) }), staged.Close())
}

func install(path string, logStore LogStore) error {
	for _, name := range contentOf(filepath.Join(path, stagingFolder), logStore) {
		if err := os.Rename(filepath.Join(path, stagingFolder, name), filepath.Join(path, name)); err != nil {
			return err
		}
		if err := disk.Sync(path); err != nil {
			return err
		}
	}
	return errors.Join(disk.RemoveAll(path, []string{stagingFolder}), disk.Sync(path))
}
