package faults

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// disk rules on the calls with which one node's processes change its data directory.
type disk struct {
	dir        string
	supervisor *supervisor

	mu       sync.Mutex
	state    diskState
	hung     []request
	unsynced undoLog // outlives a process, as the page cache does
	names    *durableNames
	failure  error // why unsynced or names is incomplete
	cleanUp  *cleanUpHold
}

func newDisk(dataDir string, syncDelay time.Duration) (*disk, error) {
	// The kernel reports real paths.
	parent, err := filepath.Abs(filepath.Dir(dataDir))
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(parent, filepath.Base(dataDir))
	d := &disk{dir: dir, unsynced: undoLog{}, names: newDurableNames(dir)}
	d.supervisor, err = newSupervisor(diskChild, syncDelay, d.receive, d.forgetCalls)
	return d, err
}

// attach is for each start. The names that it finds count as durable, since the tool may have changed them.
func (d *disk) attach(cmd *exec.Cmd) {
	d.supervisor.attach(cmd)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failure = cmp.Or(d.failure, d.names.syncAll())
}

func (d *disk) receive(r request) {
	if !r.call.isOnName() {
		if r.path, _ = os.Readlink(r.call.procPath("fd")); !within(d.dir, r.path) {
			r.listener.allow(r.call)
			return
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.rule(r)
}

func (d *disk) forgetCalls(ended listener) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hung = slices.DeleteFunc(d.hung, func(r request) bool { return r.listener == ended })
}

func (d *disk) rule(r request) {
	switch {
	case d.state == diskHung, d.cleanUp != nil && d.cleanUp.holds(d.dir, r.path, r.call.isSync()):
		d.hung = append(slices.DeleteFunc(d.hung, request.abandoned), r)
	case d.state == diskFull && r.call.takesSpace():
		r.listener.fail(r.call, unix.ENOSPC)
	default:
		if err := d.note(r); err != nil && !r.abandoned() {
			d.failure = cmp.Or(d.failure, err)
		}
		r.listener.allow(r.call)
	}
}

// note records a call that is about to run.
func (d *disk) note(r request) error {
	if !r.call.isSync() && !r.call.isWrite() {
		return nil
	}
	path := r.call.procPath("fd")
	info, err := os.Stat(path)
	if err == nil && r.call.isSync() {
		err = d.names.sync(r.path, info)
	}
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	offset, length, err := r.call.reach(info.Size())
	// Only while the caller waits is the file surely the one it meant.
	if err != nil || r.abandoned() {
		return errors.Join(err, file.Close())
	}
	if r.call.isSync() {
		d.unsynced.forget(inodeOf(info))
		return file.Close()
	}
	return d.unsynced.save(file, info, offset, length)
}

func (d *disk) set(state diskState) {
	d.mu.Lock()
	defer d.mu.Unlock()
	hung := d.hung
	d.state, d.hung, d.cleanUp = state, nil, nil
	for _, r := range hung {
		d.rule(r)
	}
}

func (d *disk) holdCleanUp(hold *cleanUpHold) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cleanUp = hold
}

func (d *disk) loseUnsynced() (lost int, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	writes, writesErr := d.unsynced.rollBack()
	names, namesErr := d.names.rollBack()
	return writes + names, errors.Join(d.failure, writesErr, namesErr)
}

// close is for when the node's last process has ended.
func (d *disk) close() {
	d.supervisor.close()
	d.mu.Lock()
	defer d.mu.Unlock()
	for id := range d.unsynced {
		d.unsynced.forget(id)
	}
	_ = d.names.clear() // What stays goes with the cluster's folder.
}
