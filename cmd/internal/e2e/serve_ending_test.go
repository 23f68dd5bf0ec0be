package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

func TestANodeOutlivesAHangUpAndTheReaderOfItsLog(t *testing.T) {
	t.Parallel()
	port := freePorts(t, 1)
	server := startServing(t, serveOn(t, port), port)
	must(t, server.Signal(syscall.SIGHUP))
	expectLine(t, dial(t, localcluster.Loopback(port)), "1", "RPUSH jobs a")
	must(t, server.Signal(syscall.SIGTERM))
	server.expectExit(0)

	reader, writer, err := os.Pipe()
	must(t, err)
	defer func() { _ = writer.Close() }()
	must(t, reader.Close())
	occupy(t, port)
	cmd := serveOn(t, port)
	cmd.Stderr = writer
	if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("with nobody to read its error, the node ended with %s", cmd.ProcessState)
	}
}

func TestOnlyRefusalsGetTheRefusalStatus(t *testing.T) {
	t.Parallel()
	const status = 78
	port, data := freePorts(t, 1), filepath.Join(t.TempDir(), "data")
	serve := func(args string) *exec.Cmd {
		return serveOn(t, port, append(strings.Fields(args), "--data", data, "--refusal-status=78")...)
	}
	start(t, serve("--advertise 0.0.0.0:1")).expectExit(status, "clients cannot connect")
	start(t, serve("--password-file missing")).expectExit(status, "cannot read --password-file")

	server := startServing(t, serve(""), port)
	start(t, serve("")).expectExit(1, "is in use")
	server.Kill()
	must(t, os.WriteFile(filepath.Join(data, "identity"), []byte("spoiled"), 0o600))
	start(t, serve("")).expectExit(status, "is damaged")

	cluster := startClusterWith(t, localcluster.Config{Nodes: 2, Env: []string{"RAFTLIST_REFUSAL_STATUS=78"}})
	leader, followers := roles(t, cluster)
	operate(t, leader, "member remove "+followers[0].Name, 0)
	for range 2 {
		waitLogged(t, followers[0], "was removed")
		if state := followers[0].Process().Wait(); state.ExitCode() != status {
			t.Errorf("the removed node ended with %s", state)
		}
		must(t, followers[0].Start())
	}
}
