//go:build external

package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

func startSourceRedis(t *testing.T, args ...string) (addr string) {
	port := freePorts(t, 1)
	redis := start(t, exec.Command("redis-server", append([]string{"--bind", "127.0.0.1", "--port", strconv.Itoa(port),
		"--dir", t.TempDir(), "--save", "", "--databases", "17"}, args...)...))
	redis.waitFor("Ready to accept connections")
	return localcluster.Loopback(port)
}

func replyTo(t *testing.T, conn *respclient.Conn, command ...string) respclient.Reply {
	t.Helper()
	reply, err := conn.Do(command...)
	must(t, err)
	return reply
}

func runImport(t *testing.T, from, to string, flags ...string) *program {
	t.Helper()
	return start(t, raftlist(t, append([]string{"import", "--from", from, "--addr", to}, flags...)...))
}

func expectList(t *testing.T, node *localcluster.Node, key string, want []string) {
	t.Helper()
	if got := listed(t, node, key); !slices.Equal(got, want) {
		t.Fatalf("%s has %d elements, which are not the %d of the source in their order", key, len(got), len(want))
	}
}

func longElements() []string { return numbered(strings.Repeat("e", 100), 30_000) }

func TestImportCopiesOnceAndSaysWhatItSkipped(t *testing.T) {
	from, node := startSourceRedis(t), startCluster(t, 1).Nodes[0]
	source, target := dial(t, from), dial(t, node.Addr)
	long, large := longElements(), strings.Repeat("x", 2<<20)
	for _, command := range [][]string{
		append([]string{"MSET"}, numbered("k", 3000)...), append([]string{"RPUSH", "long"}, long...),
		append([]string{"RPUSH", "one piece"}, long[:512]...), {"RPUSH", "heavy", large, "", large},
		{"SET", "bin\x00\r\n", ""}, {"SET", "expiring", "v", "EX", "1000"}, {"EXPIRE", "long", "1000"},
		{"RPUSH", "taken", "theirs"}, {"ARSET", "array", "0", "v"},
		{"SELECT", "16"}, {"SET", "beyond", "v"}, {"SELECT", "3"}, {"RPUSH", "third", "a", "b"},
		{"SET", "huge", strings.Repeat("x", 16<<20+1)},
	} {
		replyTo(t, source, command...)
	}
	expectLine(t, target, "OK", "SET taken ours")
	skipped := []string{"something else under this name", "type array", `db16 "beyond"`, "over 16 MiB", `db3 "huge"`, "4 of the keys"}
	for _, copied := range []string{"keys copied: 1506, skipped: 4", "keys copied: 0, skipped: 4, there already: 1506"} {
		start(t, raftlist(t, "import", "--from", from, "--addr", node.Addr)).expectExit(1, append(skipped, copied)...)
		expectList(t, node, "long", long)
		expectList(t, node, "one piece", long[:512])
		expectList(t, node, "heavy", []string{large, "", large})
		expect(t, target, "", "GET", "bin\x00\r\n")
		expectLine(t, target, "ours", "GET taken")
		expectLine(t, target, "1506", "DBSIZE")
		expectLine(t, target, "-1", "TTL heavy")
		for _, key := range []string{"expiring", "long"} {
			if ttl := replyTo(t, target, "TTL", key).Int; ttl < 900 || ttl > 1000 {
				t.Errorf("%s has %d seconds left", key, ttl)
			}
		}
	}
	start(t, raftlist(t, "import", "--from", "redis://"+from+"/0", "--addr", node.Addr, "--replace",
		"--allow", "other-types, other-databases")).expectExit(0, "keys copied: 1506, skipped: 1")
	expectList(t, node, "taken", []string{"theirs"})
	expectList(t, node, "long", long)
	expectLine(t, target, "OK", "SELECT 3")
	expectLine(t, target, "[a b]", "LRANGE third 0 -1")
}

// Redis is a target too here, since it has every type that the importer knows.
func TestImportCopiesTheTypesThatTheTargetHas(t *testing.T) {
	from, node := startSourceRedis(t, "--requirepass", "sesame"), startCluster(t, 1).Nodes[0]
	source := dial(t, from)
	expectLine(t, source, "OK", "AUTH sesame")
	reads := map[string][]string{}
	for _, size := range []int{2, 4000} {
		for write, read := range map[string]string{"HSET": "HGETALL %s", "SADD": "SMEMBERS %s", "ZADD": "ZRANGE %s 0 -1 WITHSCORES"} {
			key := fmt.Sprint(write, size)
			replyTo(t, source, append([]string{write, key}, numbered("0.", size)...)...)
			reads[write] = append(reads[write], fmt.Sprintf(read, key))
		}
	}
	start(t, raftlist(t, "import", "--from", from, "--addr", node.Addr)).expectExit(1, "--from-password-file")
	password := filepath.Join(t.TempDir(), "password")
	must(t, os.WriteFile(password, []byte("sesame\r\n"), 0o600))
	for _, addr := range []string{node.Addr, startSourceRedis(t)} {
		runImport(t, "redis://default@"+from, addr, "--from-password-file", password).expectExit(0)
		target := dial(t, addr)
		for write, lines := range reads {
			for _, line := range lines {
				sorted := func(conn *respclient.Conn) []string {
					items := replyTo(t, conn, strings.Fields(line)...).Strings()
					if write != "ZADD" {
						slices.Sort(items)
					}
					return items
				}
				expectSameElements(t, sorted(target), sorted(source))
			}
		}
	}
}

// interruptAfter relays one connection. After so many bytes from the client it calls interrupt, and goes on if that says so.
func interruptAfter(t *testing.T, addr string, bytes int64, interrupt func() (goOn bool)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	server := dial(t, addr).Conn
	go func() {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() { _, _ = io.Copy(client, server) }()
		if _, _ = io.CopyN(server, client, bytes); interrupt() {
			_, _ = io.Copy(server, client)
		}
		_ = client.Close()
	}()
	return listener.Addr().String()
}

func TestImportNeverLeavesPartOfAList(t *testing.T) {
	from, node := startSourceRedis(t), startCluster(t, 1).Nodes[0]
	source, target, long := dial(t, from), dial(t, node.Addr), longElements()
	replyTo(t, source, append([]string{"RPUSH", "long"}, long...)...)
	run := func(addr string, code int, text string) {
		t.Helper()
		runImport(t, from, addr, "--allow", "writes").expectExit(code, text)
	}
	run(interruptAfter(t, node.Addr, 500_000, func() bool {
		_, err := source.Do("LSET", "long", "0", long[0])
		return err == nil
	}), 1, "changed while")
	expectLine(t, target, "OK", "Q.POLICY SET * max-length 1000")
	run(node.Addr, 1, "raftlist refused it")
	expectLine(t, target, "1", "Q.POLICY DEL *")
	expectLine(t, target, "0", "DBSIZE")
	run(interruptAfter(t, node.Addr, 1_500_000, func() bool { return false }), 1, "running it again")
	expectLine(t, target, "0", "EXISTS long")
	run(node.Addr, 0, "keys copied: 1,")
	expectList(t, node, "long", long)
}
