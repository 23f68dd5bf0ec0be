package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

func serveOn(t *testing.T, port int, args ...string) *exec.Cmd {
	return raftlist(t, append([]string{"serve", "--listen", localcluster.Loopback(port),
		"--peer-listen", localcluster.Loopback(port + localcluster.PeerPortOffset)}, args...)...)
}

func startServing(t *testing.T, cmd *exec.Cmd, port int) *program {
	t.Helper()
	server := start(t, cmd)
	must(t, server.WaitServing(patient(t), localcluster.Loopback(port)))
	return server
}

func occupy(t *testing.T, port int) {
	t.Helper()
	listener, err := net.Listen("tcp", localcluster.Loopback(port))
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
}

func TestServeKeepsItsDataHoweverItEnds(t *testing.T) {
	t.Parallel()
	port, home := freePorts(t, 1), t.TempDir()
	var pushed []string
	for _, ending := range []struct {
		signal syscall.Signal
		code   int
	}{{syscall.SIGKILL, -1}, {syscall.SIGINT, 0}, {syscall.SIGTERM, 0}} {
		cmd := serveOn(t, port)
		cmd.Dir = home
		server := startServing(t, cmd, port)
		conn := dial(t, localcluster.Loopback(port))
		pushed = append(pushed, ending.signal.String())
		_, err := conn.Do("RPUSH", "endings", ending.signal.String())
		must(t, err)
		expect(t, conn, "["+strings.Join(pushed, " ")+"]", "LRANGE", "endings", "0", "-1")
		must(t, server.Signal(ending.signal))
		server.expectExit(ending.code)
	}
	_, err := os.Stat(filepath.Join(home, "raftlist-data"))
	must(t, err)
}

func TestServeTakesFlagsFromTheEnvironment(t *testing.T) {
	t.Parallel()
	port := freePorts(t, 1)
	addr, peer := localcluster.Loopback(port), localcluster.Loopback(port+localcluster.PeerPortOffset)
	cmd := raftlist(t, "serve", "--name", "from-flag")
	cmd.Env = append(cmd.Env, "RAFTLIST_NAME=from-env", "RAFTLIST_LISTEN="+addr,
		"RAFTLIST_PEER_LISTEN="+peer, "RAFTLIST_PEERS= "+peer+" ,",
		// Kubernetes sets this for a service called raftlist. It is no flag of serve.
		"RAFTLIST_PORT=tcp://127.0.0.1:1")
	startServing(t, cmd, port)
	status, err := (&localcluster.Node{Addr: addr}).Status(patient(t))
	if err != nil || status.Leader != "from-flag" || status.Voters != 1 {
		t.Errorf("got %+v, %v", status, err)
	}
}

func TestServeNamesTheFixForABusyPort(t *testing.T) {
	t.Parallel()
	for flag, offset := range map[string]int{"--listen": 0, "--peer-listen": localcluster.PeerPortOffset} {
		port := freePorts(t, 1)
		occupy(t, port+offset)
		start(t, serveOn(t, port)).expectExit(1, localcluster.Loopback(port+offset), flag)
	}
}

func TestServeNamesTheFixForADirectoryInUse(t *testing.T) {
	t.Parallel()
	port, data := freePorts(t, 2), t.TempDir()
	startServing(t, serveOn(t, port, "--data", data), port)
	start(t, serveOn(t, port+1, "--data", data)).expectExit(1, data, "--data")
	expect(t, dial(t, localcluster.Loopback(port)), "1", "RPUSH", "jobs", "a")
}

func TestUsageErrorsExitWithTwo(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"":                              "serve",
		"sevre":                         `did you mean "serve"`,
		"serve --listen 6379":           "HOST:PORT",
		"serve --peers a:1,b":           `"b" is not an address`,
		"serve --data=":                 "cannot be empty",
		"serve --cluster-advertise a:1": "needs --cluster-listen",
		"dev --nodes 0":                 "--nodes must be",
		"dev --port 65000":              "--port must be",
		"version --frobnicate":          "unknown flag",
	} {
		start(t, raftlist(t, strings.Fields(args)...)).expectExit(2, want)
	}
}

func TestVersion(t *testing.T) {
	t.Parallel()
	start(t, raftlist(t, "version")).expectExit(0, "raftlist devel go1.")
}
