//go:build external

package resp

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func startRedis(t *testing.T, args ...string) string {
	listener := listen(t)
	address := listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	_ = listener.Close()
	redis := exec.Command("redis-server", append(args, "--port", port, "--bind", "127.0.0.1", "--save", "", "--dir", t.TempDir())...)
	if err := redis.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = redis.Process.Kill(), redis.Wait() })
	eventually(t, "Redis listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return address
}

func TestRedisGivesTheSameTranscriptWithAPassword(t *testing.T) {
	address := startRedis(t, "--requirepass", "sesame")
	runTranscript(t, "testdata/password.txt", func(t *testing.T) *client { return dial(t, address) })
}

func TestRedisSendsTheSameMessages(t *testing.T) {
	address := startRedis(t)
	publisher := dial(t, address)
	checkMessages(dial(t, address), dial(t, address), func(channel, message string) string { return publisher.ask("PUBLISH " + channel + " " + message) })
}

func TestRedisPublishesAlike(t *testing.T) {
	address := startRedis(t)
	checkPublishing(dial(t, address), dial(t, address))
}

func TestRedisMonitorsAlike(t *testing.T) {
	address := startRedis(t)
	checkMonitor(dial(t, address), dial(t, address))
}

func TestRedisLogsSlowCommandsAlike(t *testing.T) { checkSlowLog(dial(t, startRedis(t))) }

func TestRedisGivesTheSameTranscript(t *testing.T) {
	address := startRedis(t)
	for _, name := range likeRedis {
		runTranscript(t, filepath.Join("testdata", name), func(t *testing.T) *client {
			c := dial(t, address)
			c.check("FLUSHALL", "+OK")
			return c
		})
	}
}

func TestRedisCLIShowsHints(t *testing.T) {
	_, port, _ := net.SplitHostPort(start(t).address)
	cases := filepath.Join(t.TempDir(), "hints.txt")
	err := os.WriteFile(cases, []byte(strings.Join([]string{
		`"LMPOP " "numkeys key [key ...] LEFT|RIGHT [COUNT count]"`,
		`"MSET " "key value [key value ...]"`,
		`"LPOS k e RANK 1 " "[COUNT count] [MAXLEN length]"`,
		`"CLIENT UNBLOCK 5 " "[TIMEOUT|ERROR]"`,
	}, "\n")+"\n"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("redis-cli", "-p", port, "--test_hint_file", cases).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "4/4 passed") {
		t.Fatalf("%v: %s", err, out)
	}
}
