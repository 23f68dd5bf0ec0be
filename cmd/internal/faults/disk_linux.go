package faults

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// disk rules on the writes and syncs of one node's processes in its data directory.
type disk struct {
	dir      string
	handover *os.File // the children's end
	running  sync.WaitGroup

	mu       sync.Mutex
	state    diskState
	hung     []request
	unsynced undoLog // outlives a process, as the page cache does
	failure  error   // why unsynced is incomplete
}

type request struct {
	listener listener
	call     call
}

func newDisk(dataDir string) (*disk, error) {
	if err := checkSeccomp(); err != nil {
		return nil, err
	}
	// The kernel reports real paths.
	parent, err := filepath.Abs(filepath.Dir(dataDir))
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return nil, err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	d := &disk{dir: filepath.Join(parent, filepath.Base(dataDir)), handover: os.NewFile(uintptr(ends[1]), "handover"), unsynced: undoLog{}}
	d.running.Go(func() {
		// A node has one process at a time.
		for l, ok := receiveListener(ends[0]); ok; l, ok = receiveListener(ends[0]) {
			d.supervise(l)
		}
		_ = unix.Close(ends[0])
	})
	return d, nil
}

func (d *disk) attach(cmd *exec.Cmd) { cmd.ExtraFiles = []*os.File{d.handover} }

func (d *disk) supervise(l listener) {
	for c, ok := l.next(); ok; c, ok = l.next() {
		if path, _ := os.Readlink(c.procPath("fd")); !strings.HasPrefix(path+"/", d.dir+"/") {
			l.allow(c)
			continue
		}
		d.mu.Lock()
		d.rule(request{l, c})
		d.mu.Unlock()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hung = nil
	_ = unix.Close(int(l))
}

func (d *disk) rule(r request) {
	switch {
	case d.state == diskHung:
		d.hung = append(slices.DeleteFunc(d.hung, request.abandoned), r)
	case d.state == diskFull && !r.call.isSync():
		r.listener.fail(r.call, unix.ENOSPC)
	default:
		if err := d.note(r); err != nil && !r.abandoned() {
			d.failure = cmp.Or(d.failure, err)
		}
		r.listener.allow(r.call)
	}
}

func (r request) abandoned() bool { return !r.listener.waiting(r.call) }

// note records a call that is about to run.
func (d *disk) note(r request) error {
	path := r.call.procPath("fd")
	info, err := os.Stat(path)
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
	d.state, d.hung = state, nil
	for _, r := range hung {
		d.rule(r)
	}
}

func (d *disk) loseUnsynced() (lost int, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	lost, err = d.unsynced.rollBack()
	return lost, errors.Join(d.failure, err)
}

// close is for when the node's last process has ended.
func (d *disk) close() {
	_ = d.handover.Close()
	d.running.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	for id := range d.unsynced {
		d.unsynced.forget(id)
	}
}
