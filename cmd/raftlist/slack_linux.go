package main

import (
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

const (
	kernelSlack  = 50 * time.Microsecond
	relaxedSlack = 400 * time.Microsecond
)

// relaxTimers lets the kernel end this process's sleeps a little late. Go's scheduler polls in sleeps of a few
// microseconds, which cost a busy node about an eighth of its speed. The setting belongs to a thread and is
// inherited, so it reaches the runtime's own only by starting the program again, under the same process id.
// A setting that the user has made stays. So does the default if anything fails, since only speed is at stake.
func relaxTimers() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	program, err := os.Executable()
	if err != nil || timerSlack() != kernelSlack {
		return
	}
	if unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(relaxedSlack), 0, 0, 0) == nil && timerSlack() == relaxedSlack {
		_ = unix.Exec(program, os.Args, os.Environ())
	}
}

func timerSlack() time.Duration {
	nanoseconds, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	return time.Duration(nanoseconds)
}
