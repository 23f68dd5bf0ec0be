package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

func devOn(t *testing.T, port int, args ...string) *exec.Cmd {
	return raftlist(t, append([]string{"dev", "--port", strconv.Itoa(port)}, args...)...)
}

// devRow is a line of dev's table.
type devRow struct {
	name, addr, role string
	pid              int
}

func (s *transcript) waitForTable(port, nodes int) []devRow {
	s.t.Helper()
	var rows []devRow
	for i := range nodes {
		row := devRow{name: fmt.Sprint("node", i+1), addr: localcluster.Loopback(port + i)}
		groups := s.waitFor(row.name + " +" + row.addr + ` +(\w[\w ]*?) +pid (\d+)\s`)
		row.role, row.pid = groups[0], number(s.t, groups[1])
		rows = append(rows, row)
	}
	return rows
}

func (p *program) expectNothingLeft(rows []devRow) {
	p.t.Helper()
	for _, row := range rows {
		if err := syscall.Kill(row.pid, 0); !errors.Is(err, syscall.ESRCH) {
			p.t.Errorf("%s (pid %d) is left", row.name, row.pid)
		}
	}
	must(p.t, checkEmpty(p.tempDir))
}

func checkEmpty(dir string) error {
	left, err := os.ReadDir(dir)
	if len(left) > 0 {
		return fmt.Errorf("%v is left in %s", left, dir)
	}
	return err
}

func TestDevKillsAndBringsBackNodes(t *testing.T) {
	t.Parallel()
	port := freePorts(t, 3)
	cmd := devOn(t, port)
	keyboard, err := cmd.StdinPipe()
	must(t, err)
	dev := start(t, cmd)
	dev.input = keyboard
	rows := dev.waitForTable(port, 3)
	dev.waitFor(fmt.Sprint("redis-cli -p ", port))
	for i, row := range rows {
		expect(t, dial(t, row.addr), strconv.Itoa(i+1), "RPUSH", "jobs", row.name)
	}

	dev.press("  KILL  Leader \r\n")
	dead := dev.waitFor(`(node\d) \(pid \d+\) died \(signal: killed\)`)[0]
	if next := dev.waitFor(`(node\d) is now the leader`)[0]; next == dead {
		t.Fatalf("the dead %s was announced as the leader", dead)
	}
	dev.press("status\n")
	dev.waitFor(dead + ` +\S+ +down`)
	dev.press("\n")
	addr := dev.waitFor(dead + ` started again on (\S+)`)[0]
	must(t, dev.WaitServing(patient(t), addr))
	expect(t, dial(t, addr), "[node1 node2 node3]", "LRANGE", "jobs", "0", "-1")

	dev.press("kill 7\nlpush a b\nstart 1\nstatus\n")
	dev.waitFor(`(?s)from 1 to 3.*go to redis-cli.*node1 is already running`)
	rows = dev.waitForTable(port, 3)
	must(t, syscall.Kill(rows[0].pid, syscall.SIGKILL))
	dev.waitFor(fmt.Sprintf(`node1 \(pid %d\) died`, rows[0].pid))
	dev.press("kill 2\n")
	dev.waitFor("1 of 3 nodes are up")

	dev.press("quit\n")
	dev.expectExit(0)
	dev.expectNothingLeft(rows)
}

func TestDevWithoutInputRunsUntilASignal(t *testing.T) {
	t.Parallel()
	port := freePorts(t, 3)
	cmd := raftlist(t, "dev")
	// The last two are for serve, and must not reach dev's nodes.
	cmd.Env = append(cmd.Env, fmt.Sprint("RAFTLIST_PORT=", port), "RAFTLIST_PEERS=nonsense", "RAFTLIST_LISTEN=nonsense")
	dev := start(t, cmd)
	rows := dev.waitForTable(port, 3)
	expect(t, dial(t, rows[2].addr), "1", "RPUSH", "jobs", "a")
	must(t, syscall.Kill(rows[1].pid, syscall.SIGSTOP))
	must(t, dev.Signal(syscall.SIGTERM))
	dev.expectExit(0)
	dev.expectNothingLeft(rows)
}

func TestDevLeavesNothingWhenKilled(t *testing.T) {
	t.Parallel()
	port := freePorts(t, 3)
	dev := start(t, devOn(t, port))
	rows := dev.waitForTable(port, 3)
	must(t, syscall.Kill(rows[0].pid, syscall.SIGSTOP))
	dev.Kill()
	// An orphan's id can linger until init collects it; its ports go with its life.
	eventually(t, func() error { return errors.Join(localcluster.CheckPorts(port, 3), checkEmpty(dev.tempDir)) })
}

func TestDevWorksAsABackgroundJob(t *testing.T) {
	t.Parallel()
	port := freePorts(t, 1)
	shell := exec.Command("/bin/sh", "-m", "-c", `"$0" dev --nodes 1 --port "$1" & read -r _; fg; echo "status $?"`,
		binary, strconv.Itoa(port))
	shell.Env = raftlist(t).Env
	terminal := startOnTerminal(t, shell)
	pid := number(t, terminal.waitFor(`dev \(pid (\d+)\) is ready`)[0])
	t.Cleanup(func() {
		if t.Failed() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	must(t, syscall.Kill(terminal.waitForTable(port, 1)[0].pid, syscall.SIGKILL))
	terminal.waitFor("node1 .* died")
	terminal.press("to the shell\nstart 1\n")
	terminal.waitFor("node1 is now the leader")
	terminal.press("\x03")
	terminal.waitFor("status 0")
	must(t, localcluster.CheckPorts(port, 1))
}

func TestDevKeepsDataInAGivenFolder(t *testing.T) {
	t.Parallel()
	port, otherPort, data := freePorts(t, 3), freePorts(t, 3), t.TempDir()
	first := start(t, devOn(t, port, "--data", data))
	expect(t, dial(t, first.waitForTable(port, 3)[0].addr), "1", "RPUSH", "jobs", "kept")
	start(t, devOn(t, otherPort, "--data", data)).expectExit(1, data+" is in use", "--data")
	must(t, first.Signal(syscall.SIGINT))
	first.expectExit(0)

	fix := fmt.Sprint("--nodes 3 --port ", port)
	start(t, devOn(t, otherPort, "--data", data)).expectExit(1, fix)
	start(t, devOn(t, port, "--data", data, "--nodes", "1")).expectExit(1, fix)

	second := start(t, devOn(t, port, "--data", data))
	expect(t, dial(t, second.waitForTable(port, 3)[1].addr), "kept", "LPOP", "jobs")
}

func TestDevNamesTheFixForABusyPort(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	for _, offset := range []int{0, 2, localcluster.PeerPortOffset + 1} {
		port := freePorts(t, 3)
		occupy(t, port+offset)
		// A refused start must not tie the folder to the busy port.
		for _, args := range [][]string{nil, {"--data", data}} {
			dev := start(t, devOn(t, port, args...))
			dev.expectExit(1, localcluster.Loopback(port+offset), "other ports with --port")
			dev.expectNothingLeft(nil)
		}
	}
}
