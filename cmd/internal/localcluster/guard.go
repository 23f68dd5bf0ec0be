package localcluster

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// A guard is a shell that runs a clean-up command when its input closes. The
// kernel closes it however this process ends, so the clean-up also follows a
// kill -9, on macOS as on Linux.
type guard struct {
	shell *exec.Cmd
	input io.Closer
}

func startGuard(cleanUp string, args ...string) (*guard, error) {
	// An orphaned process group with a frozen member is sent SIGHUP.
	script := "trap '' HUP INT TERM; read -r _; " + cleanUp
	shell := exec.Command("/bin/sh", append([]string{"-c", script, "guard"}, args...)...)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	return &guard{shell: shell, input: input}, nil
}

// release runs the clean-up and waits for it.
func (g *guard) release() {
	_ = g.input.Close()
	_ = g.shell.Wait() // a clean-up may end with killing its own shell
}

// TempDir makes a folder in parent (empty: the system's temporary folder) that
// is deleted by remove, or else when this process ends in any way.
func TempDir(parent, pattern string) (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp(parent, pattern)
	if err != nil {
		return "", nil, fmt.Errorf("make a temporary folder: %w", err)
	}
	// The first try can race with the last writes of a node that is being killed.
	guard, err := startGuard(`rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }`, dir)
	if err != nil {
		_ = os.Remove(dir)
		return "", nil, err
	}
	return dir, guard.release, nil
}
