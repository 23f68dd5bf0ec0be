// Package monitor shows commands to the clients that have sent MONITOR.
package monitor

import (
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"raftlist/fsm/entry"
	"raftlist/transport/resp/hub"
)

// chunkBytes of lines are written, and freed, at a time.
const chunkBytes = 64 << 10

// chunk is a run of whole lines. It lasts for as long as a watcher has yet to pass it.
type chunk struct {
	lines []byte
	// start is the length of all lines before it.
	start int64
	next  *chunk
}

// Feed is the lines that watchers have yet to get. They share one copy, so it is as large as the slowest one's backlog.
type Feed struct {
	// BacklogBytes of waiting lines disconnect a watcher. It must not change once there is one.
	BacklogBytes int64

	watched atomic.Bool

	mu       sync.Mutex
	changed  sync.Cond
	watchers map[*Watcher]struct{}
	// last is nil while nobody watches.
	last *chunk
}

// NewFeed returns a feed that nobody watches.
func NewFeed() *Feed {
	f := &Feed{BacklogBytes: 32 << 20, watchers: map[*Watcher]struct{}{}}
	f.changed.L = &f.mu
	return f
}

// Watched reports whether commands are worth showing. It takes no lock.
func (f *Feed) Watched() bool { return f.watched.Load() }

// Show adds a command's line. It never waits for a watcher.
func (f *Feed) Show(source string, sent entry.Command) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.last != nil && len(f.last.lines) >= chunkBytes {
		f.last.next = &chunk{start: f.last.start + int64(len(f.last.lines))}
		f.last = f.last.next
		f.dropSlowWatchers()
	}
	if f.last != nil {
		f.last.lines = appendLine(f.last.lines, time.Now(), source, sent)
		f.changed.Broadcast()
	}
}

// TraceClient implements fsm.Tracer, as does TraceScript. The log has no client's address, so the node and the id stand in for it.
func (f *Feed) TraceClient(node string, conn uint64, sent entry.Command) {
	f.Show(url.PathEscape(node)+":"+strconv.FormatUint(conn, 10), sent)
}

// TraceScript shows a command that a script runs.
func (f *Feed) TraceScript(sent entry.Command) { f.Show("lua", sent) }

func (f *Feed) dropSlowWatchers() {
	for w := range f.watchers {
		if f.last.start-w.at.start-int64(w.offset) > f.BacklogBytes {
			go w.client.Evict("closed a MONITOR connection that fell too far behind with its lines")
			f.remove(w)
		}
	}
}

// remove needs f.mu. It may be repeated.
func (f *Feed) remove(w *Watcher) {
	w.at = nil
	if delete(f.watchers, w); len(f.watchers) == 0 {
		f.last = nil
		f.watched.Store(false)
	}
	f.changed.Broadcast()
}

// Watch starts sending a client the lines from now on. The watcher is held.
func (f *Feed) Watch(client hub.Client) *Watcher {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.last == nil {
		f.last = &chunk{}
	}
	w := &Watcher{feed: f, client: client, at: f.last, offset: len(f.last.lines)}
	f.watchers[w] = struct{}{}
	f.watched.Store(true)
	w.Hold()
	go w.pump()
	return w
}
