package faults

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// handoverFD is the child's end of the socket that takes its listener to the parent.
const handoverFD = 3

// call is the kernel's struct seccomp_notif: a system call that waits for our verdict.
type call struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// verdict is the kernel's struct seccomp_notif_resp.
type verdict struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// listener is a descriptor on which one process's filtered calls arrive.
type listener int

func checkSeccomp() error {
	action := uint32(unix.SECCOMP_RET_USER_NOTIF)
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_GET_ACTION_AVAIL, 0, uintptr(unsafe.Pointer(&action))); errno != 0 {
		return fmt.Errorf("%w: they need seccomp user notification: %w", ErrUnsupported, errno)
	}
	return nil
}

// The calls that a supervisor rules on, by what they do.
var (
	syncCalls  = []int32{unix.SYS_FSYNC, unix.SYS_FDATASYNC}
	writeCalls = []int32{unix.SYS_FTRUNCATE, unix.SYS_FALLOCATE, unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_PWRITE64, unix.SYS_PWRITEV}
	// nameCalls take paths. A node makes them only in its data directory.
	nameCalls = []int32{unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT, unix.SYS_UNLINKAT, unix.SYS_MKDIRAT}
	// sync_file_range waits for the disk, but makes nothing durable.
	diskCalls = slices.Concat(syncCalls, writeCalls, nameCalls, []int32{unix.SYS_SYNC_FILE_RANGE})
)

// execSupervised makes the calls that the role is about wait for this process's
// parent, and becomes the given command, which inherits that.
func execSupervised(role string, command []string) error {
	runtime.LockOSThread() // the filter is this thread's, and only this thread survives exec
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	filter := notifyOn(diskCalls)
	if role == syncChild {
		filter = notifyOn(syncCalls)
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return fmt.Errorf("disk faults: %w: install a seccomp filter: %w", ErrUnsupported, errno)
	}
	err := unix.Sendmsg(handoverFD, []byte{0}, unix.UnixRights(int(fd)), nil, 0)
	_ = unix.Close(int(fd))
	if err != nil {
		return err
	}
	unix.CloseOnExec(handoverFD)
	return unix.Exec(command[0], command, os.Environ())
}

func notifyOn(numbers []int32) []unix.SockFilter {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // the call's number
	for i, number := range numbers {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: uint32(number), Jt: uint8(len(numbers) - i)})
	}
	return append(filter,
		unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
		unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF})
}

// receiveListener reports false once no child can send another.
func receiveListener(socket int) (listener, bool) {
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(socket, []byte{0}, control, unix.MSG_CMSG_CLOEXEC)
	if err == unix.EINTR {
		return receiveListener(socket)
	}
	messages, err := unix.ParseSocketControlMessage(control[:max(size, 0)])
	if err != nil || len(messages) == 0 {
		return 0, false
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, false
	}
	// Hands the processor straight back and forth. Kernels before 6.6 refuse, and are only slower.
	_ = unix.IoctlSetInt(fds[0], unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return listener(fds[0]), true
}

// next waits for a call, until the deadline if that is set. It gives nil for none, and false once the process has ended.
func (l listener) next(deadline time.Time) (*call, bool) {
	var timeout *unix.Timespec
	if !deadline.IsZero() {
		timeout = new(unix.NsecToTimespec(int64(max(time.Until(deadline), 0))))
	}
	polled := []unix.PollFd{{Fd: int32(l), Events: unix.POLLIN}}
	if ready, err := unix.Ppoll(polled, timeout, nil); err != nil || ready == 0 {
		return nil, true
	}
	if polled[0].Revents&unix.POLLHUP != 0 {
		return nil, false
	}
	// A call that a signal has interrupted is gone, and will be made again.
	if c := new(call); l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(c)) {
		return c, true
	}
	return nil, true
}

// waiting reports whether the caller still waits, and so whether its thread id is still its own.
func (l listener) waiting(c call) bool {
	return l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id))
}

func (l listener) allow(c call) {
	l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&verdict{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}))
}

func (l listener) fail(c call, errno unix.Errno) {
	l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&verdict{id: c.id, errno: -int32(errno)}))
}

func (l listener) ioctl(request uintptr, argument unsafe.Pointer) (ok bool) {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), request, uintptr(argument)); errno != unix.EINTR {
			return errno == 0
		}
	}
}

// procPath names the call's file in /proc. The folder is fd or fdinfo.
func (c call) procPath(folder string) string {
	return fmt.Sprintf("/proc/%d/%s/%d", c.thread, folder, int32(c.args[0]))
}

func (c call) isSync() bool   { return slices.Contains(syncCalls, c.number) }
func (c call) isWrite() bool  { return slices.Contains(writeCalls, c.number) }
func (c call) isOnName() bool { return slices.Contains(nameCalls, c.number) }

func (c call) takesSpace() bool {
	return c.isWrite() || c.number == unix.SYS_LINKAT || c.number == unix.SYS_MKDIRAT
}

// reach is the part of its file that a call may change. It may be too large.
func (c call) reach(fileSize int64) (offset, length int64, err error) {
	length = fileSize
	if c.number == unix.SYS_WRITE || c.number == unix.SYS_PWRITE64 {
		length = int64(c.args[2])
	}
	switch c.number {
	case unix.SYS_FSYNC, unix.SYS_FDATASYNC:
		return 0, 0, nil
	case unix.SYS_PWRITE64, unix.SYS_PWRITEV:
		return int64(c.args[3]), length, nil
	case unix.SYS_FTRUNCATE:
		return int64(c.args[1]), length, nil
	case unix.SYS_FALLOCATE:
		return int64(c.args[2]), int64(c.args[3]), nil
	}
	info, err := os.ReadFile(c.procPath("fdinfo"))
	if err == nil {
		_, err = fmt.Sscanf(string(info), "pos: %d", &offset)
	}
	return offset, length, err
}
