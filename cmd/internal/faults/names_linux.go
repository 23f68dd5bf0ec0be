package faults

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"syscall"
)

// durableNames can take a directory back to the names that a power cut would leave. A sync of a folder
// makes its names durable. So does a sync of a file for its own name, as on Linux's file systems.
type durableNames struct {
	dir string
	// attic has a hard link for each durable name of a file, which keeps the file when the node deletes it.
	attic   string
	folders map[inode]*durableFolder
}

type durableFolder struct {
	handle         *os.File // keeps the inode from being reused
	links          string   // its place in the attic
	files, folders map[string]inode
}

func newDurableNames(dir string) *durableNames {
	return &durableNames{dir: dir, attic: dir + ".durable", folders: map[inode]*durableFolder{}}
}

func (n *durableNames) folder(path string) (*durableFolder, inode, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	info, err := handle.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, handle.Close())
	}
	id := inodeOf(info)
	if known := n.folders[id]; known != nil {
		return known, id, handle.Close()
	}
	n.folders[id] = &durableFolder{handle: handle, links: filepath.Join(n.attic, fmt.Sprint(id)), files: map[string]inode{}}
	return n.folders[id], id, os.MkdirAll(n.folders[id].links, 0o700)
}

// sync notes a sync of the file or folder that info describes. If that has just lost its path, it has no name to keep.
func (n *durableNames) sync(path string, info os.FileInfo) (err error) {
	if info.IsDir() {
		err = n.syncFolder(path)
	} else if parent, _, parentErr := n.folder(filepath.Dir(path)); parentErr != nil {
		err = parentErr
	} else {
		err = parent.keep(path, inodeOf(info))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (f *durableFolder) keep(path string, id inode) error {
	name := filepath.Base(path)
	if f.files[name] == id {
		return nil
	}
	// The link to an earlier file of this name must stay if this one fails.
	fresh := f.links + ".new"
	if err := os.Link(path, fresh); err != nil {
		return err
	}
	f.files[name] = id
	return errors.Join(os.Rename(fresh, filepath.Join(f.links, name)), os.RemoveAll(fresh))
}

func (n *durableNames) syncFolder(path string) error {
	folder, _, err := n.folder(path)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	gone, folders := maps.Clone(folder.files), map[string]inode{}
	for _, entry := range entries {
		name := entry.Name()
		info, err := entry.Info()
		if err == nil && entry.IsDir() {
			_, folders[name], err = n.folder(filepath.Join(path, name))
		} else if err == nil {
			delete(gone, name)
			err = folder.keep(filepath.Join(path, name), inodeOf(info))
		}
		if errors.Is(err, fs.ErrNotExist) {
			return n.syncFolder(path) // Another thread has changed the folder meanwhile.
		}
		if err != nil {
			return err
		}
	}
	for name := range gone {
		delete(folder.files, name)
		err = errors.Join(err, os.Remove(filepath.Join(folder.links, name)))
	}
	for name, id := range folder.folders {
		if folders[name] != id {
			err = errors.Join(err, n.forgetIfDeleted(id))
		}
	}
	folder.folders = folders
	return err
}

func (n *durableNames) forgetIfDeleted(id inode) error {
	folder := n.folders[id]
	if folder == nil {
		return nil
	}
	if info, err := folder.handle.Stat(); err != nil || info.Sys().(*syscall.Stat_t).Nlink > 0 {
		return err
	}
	delete(n.folders, id)
	return errors.Join(folder.handle.Close(), os.RemoveAll(folder.links))
}

func (n *durableNames) clear() error {
	for _, folder := range n.folders {
		_ = folder.handle.Close()
	}
	clear(n.folders)
	return os.RemoveAll(n.attic)
}

// syncAll makes every name durable.
func (n *durableNames) syncAll() error {
	if err := n.clear(); err != nil {
		return err
	}
	return n.walk(func(path string, info os.FileInfo) error {
		if info.IsDir() {
			return n.syncFolder(path)
		}
		return nil
	})
}

// walk finds nothing in a directory that has yet to be made.
func (n *durableNames) walk(visit func(path string, info os.FileInfo) error) error {
	return filepath.Walk(n.dir, func(path string, info os.FileInfo, err error) error {
		if err == nil {
			return visit(path, info)
		}
		if path == n.dir && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// rollBack builds the directory anew, and counts the paths at which that changes the file.
func (n *durableNames) rollBack() (changed int, err error) {
	_, root, err := n.folder(n.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	before, beforeErr := n.files()
	if err := errors.Join(err, beforeErr, os.RemoveAll(n.dir), n.rebuild(n.dir, root)); err != nil {
		return 0, err
	}
	after, err := n.files()
	for path, id := range after {
		if before[path] != id {
			changed++
		}
		delete(before, path)
	}
	return changed + len(before), errors.Join(err, n.syncAll())
}

func (n *durableNames) files() (map[string]inode, error) {
	files := map[string]inode{}
	return files, n.walk(func(path string, info os.FileInfo) error {
		if !info.IsDir() {
			files[path] = inodeOf(info)
		}
		return nil
	})
}

func (n *durableNames) rebuild(path string, id inode) error {
	err := os.Mkdir(path, 0o700)
	if folder := n.folders[id]; folder != nil {
		for name := range folder.files {
			err = errors.Join(err, os.Link(filepath.Join(folder.links, name), filepath.Join(path, name)))
		}
		for name, child := range folder.folders {
			err = errors.Join(err, n.rebuild(filepath.Join(path, name), child))
		}
	}
	return err
}
