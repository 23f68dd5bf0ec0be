package quick

import "golang.org/x/sys/unix"

// macOS supports system calls only through its C library, so these are the ordinary ones.

func read(fd uintptr, p []byte) (int, error) { return unix.Read(int(fd), p) }

func write(fd uintptr, p []byte) (int, error) { return unix.Write(int(fd), p) }

// established is TCPS_ESTABLISHED of <netinet/tcp_fsm.h>.
const established = 4

func hungUp(fd uintptr) bool {
	info, err := unix.GetsockoptTCPConnectionInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_CONNECTION_INFO)
	return err != nil || info.State != established
}
