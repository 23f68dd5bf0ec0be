package localcluster

import "golang.org/x/sys/unix"

// awaitStop waits until all threads of a child have stopped, or it has ended. They
// run on until the one that got the signal has had a turn, which can take long on a busy machine.
func awaitStop(pid int) {
	for err := error(unix.EINTR); err == unix.EINTR; {
		err = unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil)
	}
}
