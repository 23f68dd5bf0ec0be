//go:build external

package lua_test

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

func TestExamplesInRedis(t *testing.T) {
	client := startRedis(t)
	for _, e := range readExamples(t) {
		if got, err := client.Eval(t.Context(), runExample, nil, e.program).Text(); err != nil {
			t.Errorf("%s:\n%s\nended with %v", e.place, e.program, err)
		} else if got != e.wantInRedis {
			t.Errorf("%s:\n%s\n got %s\nwant %s", e.place, e.program, got, e.wantInRedis)
		}
	}
}

func startRedis(t *testing.T) *redis.Client {
	dir := t.TempDir()
	socket := filepath.Join(dir, "socket")
	server := exec.CommandContext(t.Context(), "redis-server", "--port", "0", "--unixsocket", socket, "--dir", dir, "--save", "")
	server.Env = []string{"LC_ALL=C"} // Redis compares strings by its locale.
	log, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	for lines := bufio.NewScanner(log); !strings.Contains(lines.Text(), "Ready to accept connections"); {
		if !lines.Scan() {
			t.Fatal("Redis ended before it was ready")
		}
	}
	client := redis.NewClient(&redis.Options{Network: "unix", Addr: socket})
	t.Cleanup(func() { _ = client.Close() })
	return client
}
