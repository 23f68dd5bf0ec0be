//go:build external && linux

package deploytest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"raftlist/cmd/internal/localcluster"

	// The binary is built outside the test cache's sight. With this import a
	// change to the server runs the tests again.
	_ "raftlist/node"
)

const (
	checkout = "../../.."
	patience = 2 * time.Minute
)

// binary is the server, built once as the Dockerfile does.
var binary string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, remove, err := localcluster.TempDir("", "raftlist-deploy-")
	if err != nil {
		return err
	}
	defer remove()
	binary = filepath.Join(dir, "raftlist")
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s", "-o", binary, "raftlist/cmd/raftlist")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if _, err := attempt(build); err != nil {
		return err
	}
	logging.Disable() // it would report each dial to a stopped node
	m.Run()
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// deployFile is the path of a file in deploy/, which it shows to the test cache.
func deployFile(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join(checkout, "deploy", name))
	must(t, err)
	_, err = os.Stat(path)
	must(t, err)
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func write(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), mode))
}

// attempt returns what cmd prints. Its error holds the standard error too.
func attempt(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout), err
}

func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	return runIn(t, "", nil, name, args...)
}

func runIn(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = dir, append(localcluster.CleanEnv(), env...)
	output, err := attempt(cmd)
	must(t, err)
	return output
}

func start(t *testing.T, cmd *exec.Cmd) *localcluster.Process {
	t.Helper()
	process, err := localcluster.StartProcess(cmd, filepath.Join(t.TempDir(), "log"))
	must(t, err)
	t.Cleanup(func() {
		process.Kill()
		if t.Failed() {
			output := process.Output()
			t.Logf("%s logged:\n%s", cmd, output[max(0, len(output)-3000):])
		}
	})
	return process
}

func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waiting for %s: %v", what, err)
		}
	}
}

func awaitLog(t *testing.T, process *localcluster.Process, text string) {
	t.Helper()
	eventually(t, "a line in the log", func() error {
		running := process.Running()
		if strings.Contains(process.Output(), text) {
			return nil
		}
		if !running {
			t.Fatalf("the process ended without logging %q", text)
		}
		return fmt.Errorf("no %q", text)
	})
}

func makeSecrets(t *testing.T, hosts ...string) (dir string) {
	dir = filepath.Join(t.TempDir(), "secrets")
	run(t, deployFile(t, "make-secrets.sh"), append([]string{dir}, hosts...)...)
	return dir
}
