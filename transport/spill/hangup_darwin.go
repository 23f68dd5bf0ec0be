package spill

import "golang.org/x/sys/unix"

// established is TCPS_ESTABLISHED of <netinet/tcp_fsm.h>.
const established = 4

func hungUp(fd uintptr) bool {
	info, err := unix.GetsockoptTCPConnectionInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_CONNECTION_INFO)
	return err != nil || info.State != established
}
