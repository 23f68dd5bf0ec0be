//go:build !linux

package faults

import (
	"fmt"
	"os/exec"
)

// disk is never made here: catching a process's writes without root takes Linux's seccomp.
type disk struct{}

func newDisk(string) (*disk, error) {
	return nil, fmt.Errorf("%w: they need Linux", ErrUnsupported)
}

func execWithDisk([]string) error { return ErrUnsupported }

func (*disk) attach(*exec.Cmd)           {}
func (*disk) set(diskState)              {}
func (*disk) loseUnsynced() (int, error) { return 0, ErrUnsupported }
func (*disk) close()                     {}
