package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"

	"raftlist/cmd/internal/localcluster"
)

// transcript follows what a program prints, as a user would read it.
type transcript struct {
	t      *testing.T
	output func() string
	input  io.Writer
	read   int
}

// waitFor waits for a match after the previous one, and returns its groups.
func (s *transcript) waitFor(pattern string) []string {
	s.t.Helper()
	expression := regexp.MustCompile(pattern)
	var groups []string
	eventually(s.t, func() error {
		unread := s.output()[s.read:]
		if groups = expression.FindStringSubmatch(unread); groups == nil {
			return fmt.Errorf("no %q in:\n%s", pattern, unread)
		}
		s.read += expression.FindStringIndex(unread)[1]
		return nil
	})
	return groups[1:]
}

func (s *transcript) press(keys string) {
	s.t.Helper()
	_, err := io.WriteString(s.input, keys)
	must(s.t, err)
}

// program is the binary, run as a user would.
type program struct {
	*localcluster.Process
	transcript
	tempDir string // its TMPDIR
}

// raftlist prepares a run in an empty working directory.
func raftlist(t *testing.T, args ...string) *exec.Cmd {
	dependOn(t, "raftlist")
	cmd := exec.Command(binary, args...)
	cmd.Dir = t.TempDir()
	// The race detector would otherwise wait a second at exit.
	cmd.Env = append(localcluster.CleanEnv(), "GORACE=atexit_sleep_ms=0", "RAFTLIST_HTTP=off")
	return cmd
}

func start(t *testing.T, cmd *exec.Cmd) *program {
	t.Helper()
	tempDir := t.TempDir()
	cmd.Env = append(cmd.Env, "TMPDIR="+tempDir)
	process, err := localcluster.StartProcess(cmd, filepath.Join(t.TempDir(), "output"))
	must(t, err)
	t.Cleanup(func() {
		process.Kill()
		checkLog(t, strings.Join(cmd.Args[1:], " "), process.Output())
	})
	return &program{Process: process, t: t, output: process.Output, tempDir: tempDir}
}

// expectExit waits for the end, and checks the exit code and that the output has each text.
func (p *program) expectExit(code int, texts ...string) {
	p.t.Helper()
	select {
	case <-p.Done():
	case <-patient(p.t).Done():
		p.t.Fatal("the program is still running")
	}
	if state := p.Wait(); state.ExitCode() != code {
		p.t.Fatalf("%s, want exit status %d", state, code)
	}
	for _, text := range texts {
		if !strings.Contains(p.Output(), text) {
			p.t.Errorf("the output lacks %q", text)
		}
	}
}

// startOnTerminal runs cmd as the leader of a session on a new terminal.
func startOnTerminal(t *testing.T, cmd *exec.Cmd) *transcript {
	t.Helper()
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	must(t, err)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 200})
	must(t, err)
	go func() { _, _ = io.Copy(screen, terminal) }()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = terminal.Close()
		_ = screen.Close()
	})
	return &transcript{t: t, input: terminal, output: func() string {
		text, err := os.ReadFile(screen.Name())
		must(t, err)
		return string(text)
	}}
}

// freePorts claims ports for so many nodes and returns the first.
func freePorts(t *testing.T, nodes int) int {
	t.Helper()
	ports, err := localcluster.ReservePorts(nodes)
	must(t, err)
	t.Cleanup(ports.Release)
	return ports.First
}

func number(t *testing.T, text string) int {
	t.Helper()
	n, err := strconv.Atoi(text)
	must(t, err)
	return n
}
