//go:build external && linux

package deploytest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// network is a bridge in a namespace of its own, with no route to anywhere else.
type network struct {
	namespace string
	hosts     int
}

func newNetwork(t *testing.T) *network {
	n := &network{namespace: newNamespace(t)}
	run(t, "ip", "-n", n.namespace, "link", "add", "hub", "type", "bridge")
	run(t, "ip", "-n", n.namespace, "address", "add", "10.79.0.254/24", "dev", "hub")
	run(t, "ip", "-n", n.namespace, "link", "set", "hub", "up")
	return n
}

func newNamespace(t *testing.T) string {
	name := "raftlist-" + rand.Text()[:8]
	run(t, "ip", "netns", "add", name)
	t.Cleanup(func() { run(t, "ip", "netns", "delete", name) })
	run(t, "ip", "-n", name, "link", "set", "lo", "up")
	return name
}

func (n *network) addHost(t *testing.T) (namespace, ip string) {
	n.hosts++
	namespace, ip = newNamespace(t), fmt.Sprintf("10.79.0.%d", n.hosts)
	port := fmt.Sprintf("port%d", n.hosts)
	run(t, "ip", "-n", n.namespace, "link", "add", port, "type", "veth", "peer", "name", "eth0", "netns", namespace)
	run(t, "ip", "-n", n.namespace, "link", "set", port, "master", "hub", "up")
	run(t, "ip", "-n", namespace, "address", "add", ip+"/24", "dev", "eth0")
	run(t, "ip", "-n", namespace, "link", "set", "eth0", "up")
	return namespace, ip
}

func inNamespace(namespace string, command ...string) *exec.Cmd {
	return exec.Command("ip", append([]string{"netns", "exec", namespace}, command...)...)
}

// dial connects from the bridge to an IP address and port.
func (n *network) dial(ctx context.Context, address string) (conn net.Conn, err error) {
	namespace, err := os.Open("/run/netns/" + n.namespace)
	if err != nil {
		return nil, err
	}
	defer func() { _ = namespace.Close() }()
	done := make(chan struct{})
	go func() {
		defer close(done)
		// Never unlocked, so that no other goroutine runs in the namespace.
		runtime.LockOSThread()
		if err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err == nil {
			conn, err = new(net.Dialer).DialContext(ctx, "tcp", address)
		}
	}()
	<-done
	return conn, err
}
