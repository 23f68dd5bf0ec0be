package localcluster

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// Process is a child that cannot outlive this process. It has a process group
// of its own, so Ctrl-C reaches only the parent, which decides how it ends.
type Process struct {
	cmd      *exec.Cmd
	logPath  string
	logStart int64
	done     chan struct{}
}

// StartProcess starts cmd and appends its output to the file at logPath.
func StartProcess(cmd *exec.Cmd, logPath string) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	before, err := log.Stat()
	if err != nil {
		return nil, err
	}
	// The guard kills its own group, which no reuse of a process id can misdirect.
	guard, err := startGuard("kill -9 0")
	if err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.shell.Process.Pid}
	if err := cmd.Start(); err != nil {
		guard.release()
		return nil, err
	}
	p := &Process{cmd: cmd, logPath: logPath, logStart: before.Size(), done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the outcome is in ProcessState
		guard.release()
		close(p.done)
	}()
	return p, nil
}

// Pid is the process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Running reports whether the process has yet to end. A frozen one is running.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Wait waits for the process to end and tells how it did.
func (p *Process) Wait() *os.ProcessState {
	<-p.done
	return p.cmd.ProcessState
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) error {
	if err := p.cmd.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}

// Freeze sends SIGSTOP, and returns once the process has stopped.
func (p *Process) Freeze() error {
	err := p.Signal(syscall.SIGSTOP)
	if err == nil && p.Running() {
		awaitStop(p.Pid())
	}
	return err
}

// Kill is kill -9. It returns once the process is gone.
func (p *Process) Kill() {
	_ = p.Signal(syscall.SIGKILL) // cannot fail on an own child
	<-p.done
}

// Output is what this process has logged, without earlier runs in the same file.
func (p *Process) Output() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log[min(p.logStart, int64(len(log))):])
}

// LastLine is the last line of Output, where a program says why it stopped.
func (p *Process) LastLine() string {
	output := strings.TrimSpace(p.Output())
	return output[strings.LastIndexByte(output, '\n')+1:]
}
