package faults

import (
	"fmt"
	"os/exec"
	"time"
)

// SlowSync delays the syncs of any programs, as a disk across a network does. A Cluster needs none:
// see Options.SlowSync. This program must call RunIfChild first.
type SlowSync struct{ supervisor *supervisor }

// NewSlowSync adds the delay to each fsync and fdatasync. Syncs that overlap wait side by side.
func NewSlowSync(delay time.Duration) (*SlowSync, error) {
	supervisor, err := newSyncSupervisor(delay)
	if err != nil {
		return nil, fmt.Errorf("slow syncs: %w", err)
	}
	return &SlowSync{supervisor}, nil
}

// Wrap changes a command that has yet to start. It takes over its ExtraFiles.
func (s *SlowSync) Wrap(cmd *exec.Cmd) { s.supervisor.attach(cmd) }

// Close waits until the programs have ended.
func (s *SlowSync) Close() { s.supervisor.close() }
