package faults

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// preciseTimer wakes within microseconds. On Linux, Go's own timers wait in whole
// milliseconds, and so would stretch a distance of 2 ms by up to half.
type preciseTimer struct {
	file *os.File
}

// newPreciseTimer gives a timer that no longer waits once ctx has ended, which it must.
func newPreciseTimer(ctx context.Context) (preciseTimer, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return preciseTimer{}, err
	}
	file := os.NewFile(uintptr(fd), "timer")
	context.AfterFunc(ctx, func() { _ = file.Close() })
	return preciseTimer{file}, nil
}

// wait takes a positive duration. Its calls fail only once the file is closed.
func (t preciseTimer) wait(d time.Duration) {
	raw, _ := t.file.SyscallConn()
	_ = raw.Control(func(fd uintptr) {
		_ = unix.TimerfdSettime(int(fd), 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil)
	})
	var expirations [8]byte
	_, _ = t.file.Read(expirations[:])
}
