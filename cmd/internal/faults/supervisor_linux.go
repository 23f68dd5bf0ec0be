package faults

import (
	"os"
	"os/exec"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// supervisor receives the calls of the processes that it is attached to, and passes them on for a verdict.
type supervisor struct {
	program, role string
	syncDelay     time.Duration
	rule          func(request)
	ended         func(listener) // before the listener is closed
	handover      *os.File       // the children's end
	running       sync.WaitGroup
}

// request is a call that waits for a verdict.
type request struct {
	listener listener
	call     call
	path     string // of the call's descriptor, if it has been looked up
}

func (r request) abandoned() bool { return !r.listener.waiting(r.call) }

func newSupervisor(role string, syncDelay time.Duration, rule func(request), ended func(listener)) (*supervisor, error) {
	if err := checkSeccomp(); err != nil {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	s := &supervisor{program: program, role: role, syncDelay: syncDelay, rule: rule, ended: ended, handover: os.NewFile(uintptr(ends[1]), "handover")}
	s.running.Go(func() {
		for l, ok := receiveListener(ends[0]); ok; l, ok = receiveListener(ends[0]) {
			s.running.Go(func() { s.serve(l) })
		}
		_ = unix.Close(ends[0])
	})
	return s, nil
}

func newSyncSupervisor(delay time.Duration) (*supervisor, error) {
	return newSupervisor(syncChild, delay, func(r request) { r.listener.allow(r.call) }, func(listener) {})
}

func (s *supervisor) attach(cmd *exec.Cmd) {
	runAsChild(cmd, s.program, s.role, append([]string{cmd.Path}, cmd.Args[1:]...))
	cmd.ExtraFiles = []*os.File{s.handover}
}

// serve times the delays by its own wait for calls, since Go's timers can be a millisecond late.
func (s *supervisor) serve(l listener) {
	type delayed struct {
		request
		due time.Time
	}
	var syncs []delayed // soonest first
	for {
		for ; len(syncs) > 0 && !time.Now().Before(syncs[0].due); syncs = syncs[1:] {
			s.rule(syncs[0].request)
		}
		var deadline time.Time
		if len(syncs) > 0 {
			deadline = syncs[0].due
		}
		switch c, alive := l.next(deadline); {
		case !alive:
			s.ended(l)
			_ = unix.Close(int(l))
			return
		case c == nil:
		case c.isSync() && s.syncDelay > 0:
			syncs = append(syncs, delayed{request{listener: l, call: *c}, time.Now().Add(s.syncDelay)})
		default:
			s.rule(request{listener: l, call: *c})
		}
	}
}

// close is for when the last process has ended.
func (s *supervisor) close() {
	_ = s.handover.Close()
	s.running.Wait()
}
