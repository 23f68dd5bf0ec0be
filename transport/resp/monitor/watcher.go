package monitor

import (
	"sync"

	"raftlist/transport/resp/hub"
)

// Watcher is a connection's place in the feed. A goroutine of its own writes the lines, unless the connection holds them
// back to answer a command. The connection's goroutine calls the methods, which do nothing for a nil watcher.
type Watcher struct {
	feed   *Feed
	client hub.Client

	// The next line is at an offset in a chunk, which is nil once the watcher has left the feed. The feed's lock guards both.
	at     *chunk
	offset int

	// turn is the right to write lines. It guards stopped.
	turn    sync.Mutex
	stopped bool
}

// Hold keeps lines from being written until Release.
func (w *Watcher) Hold() {
	if w != nil {
		w.turn.Lock()
	}
}

// Release lets lines flow again.
func (w *Watcher) Release() {
	if w != nil {
		w.turn.Unlock()
	}
}

// Stop ends a watcher that is held. No line is written after it.
func (w *Watcher) Stop() {
	if w == nil {
		return
	}
	w.stopped = true
	w.turn.Unlock()
	w.feed.mu.Lock()
	defer w.feed.mu.Unlock()
	w.feed.remove(w)
}

// take waits for more lines, and returns nil once the watcher has left the feed.
func (w *Watcher) take() (lines []byte) {
	w.feed.mu.Lock()
	defer w.feed.mu.Unlock()
	for w.at != nil {
		switch {
		case w.offset < len(w.at.lines):
			lines, w.offset = w.at.lines[w.offset:], len(w.at.lines)
			return lines
		case w.at.next != nil:
			w.at, w.offset = w.at.next, 0
		default:
			w.feed.changed.Wait()
		}
	}
	return nil
}

// pump writes only as fast as the client reads, so a backlog stays in the feed, where it is shared.
func (w *Watcher) pump() {
	for w.client.AwaitRoom(chunkBytes) == nil {
		lines := w.take()
		if lines == nil {
			return
		}
		if w.turn.Lock(); !w.stopped {
			_, _ = w.client.Write(lines) // The next wait reports a failure.
		}
		w.turn.Unlock()
	}
}
