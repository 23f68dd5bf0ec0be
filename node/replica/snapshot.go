package replica

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/node/store"
	"raftlist/transport/pause"
)

const (
	snapshotStintBytes = 1 << 20
	// A snapshot rests this many times as long as it works, and never long at once.
	snapshotRestFactor = 2
	maxSnapshotRest    = 50 * time.Millisecond
)

// snapshot is a state on its way to the disk.
type snapshot struct {
	life context.Context
	// state can be taken away, since Raft makes a snapshot wait for the end of an install.
	state atomic.Pointer[store.Frozen]
}

// Persist implements raft.FSMSnapshot. Raft closes or cancels the sink.
func (s *snapshot) Persist(sink raft.SnapshotSink) error {
	state := s.state.Load()
	if state == nil {
		return store.ErrOvertaken
	}
	return state.Save(sink, &restingWriter{life: s.life, to: sink, resumed: time.Now()})
}

// Release implements raft.FSMSnapshot.
func (s *snapshot) Release() { s.state.Store(nil) }

// restingWriter leaves most of the disk and processor to clients' commands, since all nodes
// take their snapshots at about the same entry. It gives up when the node stops.
type restingWriter struct {
	life    context.Context
	to      io.Writer
	written int
	resumed time.Time
}

func (w *restingWriter) Write(p []byte) (int, error) {
	if w.written >= snapshotStintBytes {
		pause.For(w.life, min(snapshotRestFactor*time.Since(w.resumed), maxSnapshotRest))
		w.written, w.resumed = 0, time.Now()
	}
	if err := w.life.Err(); err != nil {
		return 0, err
	}
	w.written += len(p)
	return w.to.Write(p)
}
