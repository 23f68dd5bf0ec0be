//go:build !linux

package faults

import (
	"fmt"
	"os/exec"
	"time"
)

// Neither of these is ever made here: catching a process's calls without root takes Linux's seccomp.
type (
	supervisor struct{}
	disk       struct{ supervisor }
)

var errNotLinux = fmt.Errorf("%w: they need Linux", ErrUnsupported)

func newDisk(string, time.Duration) (*disk, error)         { return nil, errNotLinux }
func newSyncSupervisor(time.Duration) (*supervisor, error) { return nil, errNotLinux }
func execSupervised(string, []string) error                { return ErrUnsupported }

func (*supervisor) attach(*exec.Cmd)     {}
func (*supervisor) close()               {}
func (*disk) set(diskState)              {}
func (*disk) holdCleanUp(*cleanUpHold)   {}
func (*disk) loseUnsynced() (int, error) { return 0, ErrUnsupported }
