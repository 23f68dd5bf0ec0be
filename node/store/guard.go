package store

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// hungSeconds is how long one write may take. A leader with a hung disk keeps
// sending heartbeats, so nobody else would replace it.
const hungSeconds = 10

var errClosed = errors.New("the data directory is closed")

// guard runs disk operations and turns the first that fails, hangs or finds
// damage into one call of Fatal. After that it refuses writes: a retried sync
// can report success for data that the kernel has already dropped.
type guard struct {
	dir      string
	panicked atomic.Bool
	stop     chan struct{}
	failed   chan error // yields the failure once

	mu      sync.Mutex
	fatal   func(error)
	failure error
	seconds uint64 // counted ticks, not clock time, so a paused process is not taken for a hung disk
	started uint64
	writes  map[uint64]runningWrite
}

type runningWrite struct {
	file  string
	since uint64
}

func newGuard(dir string) *guard {
	return &guard{dir: dir, stop: make(chan struct{}), failed: make(chan error, 1), writes: map[uint64]runningWrite{}}
}

// arm starts the reporting. Until then, errors are only returned.
func (g *guard) arm(fatal func(error)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.fatal = fatal
	go g.watch()
}

func (g *guard) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.failure = errClosed
	close(g.stop)
}

func (g *guard) watch() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-g.stop:
			return
		case <-ticker.C:
			if file, hung := g.tick(); hung {
				_ = g.fail(fmt.Errorf("a write to %s has hung for %d seconds: check the disk, then start the node again", g.path(file), hungSeconds))
				return
			}
		}
	}
}

func (g *guard) tick() (file string, hung bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.seconds++
	for _, write := range g.writes {
		if g.seconds-write.since > hungSeconds {
			return write.file, true
		}
	}
	return "", false
}

// fail reports err unless the guard has failed or closed before, and returns
// whichever came first.
func (g *guard) fail(err error) error {
	g.mu.Lock()
	earlier, fatal := g.failure, g.fatal
	if earlier == nil {
		g.failure = err
	}
	g.mu.Unlock()
	if earlier != nil {
		return earlier
	}
	g.failed <- err
	if fatal != nil {
		fatal(err)
	}
	return err
}

// write runs an operation that changes file. Any error is fatal.
func (g *guard) write(file string, operation func() error) error {
	id, err := g.begin(file)
	if err != nil {
		return err
	}
	err = g.catch(file, operation)
	g.end(id)
	if err == nil {
		return nil
	}
	if _, damaged := errors.AsType[*DamageError](err); !damaged {
		err = fmt.Errorf("cannot write %s: %w; free space or repair the disk, then start the node again", g.path(file), err)
	}
	return g.fail(err)
}

func (g *guard) begin(file string) (id uint64, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.failure != nil {
		return 0, g.failure
	}
	g.started++
	g.writes[g.started] = runningWrite{file: file, since: g.seconds}
	return g.started, nil
}

func (g *guard) end(id uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.writes, id)
}

// catch turns a panic or memory fault into damage: bbolt trusts its mapped pages.
func (g *guard) catch(file string, operation func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			g.panicked.Store(true)
			err = g.damage(file, fmt.Errorf("%v", cause))
		}
	}()
	return operation()
}

// damage describes a failure to read file back. Wrong permissions and a lack
// of resources are not damage: nobody should give up a directory over them.
func (g *guard) damage(file string, cause error) error {
	if _, damaged := errors.AsType[*DamageError](cause); damaged {
		return cause
	}
	for _, harmless := range []error{fs.ErrPermission, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.ENOSPC, syscall.EROFS} {
		if errors.Is(cause, harmless) {
			return fmt.Errorf("cannot use %s: %w", g.path(file), cause)
		}
	}
	return &DamageError{Dir: g.dir, File: file, Cause: cause}
}

func (g *guard) path(file string) string { return filepath.Join(g.dir, file) }
