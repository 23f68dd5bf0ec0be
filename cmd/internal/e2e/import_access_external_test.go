//go:build external

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

func writeFile(t *testing.T, content string) (path string) {
	path = filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestImportNeedsExactlyTheDocumentedRights(t *testing.T) {
	page, err := os.ReadFile("../../../docs/import.md")
	must(t, err)
	rights := strings.Fields(regexp.MustCompile(`(?m)^ACL SETUSER import on >\S+ (.*)$`).FindStringSubmatch(string(page))[1])
	from, node := startSourceRedis(t, "--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lru"), startCluster(t, 1).Nodes[0]
	source := dial(t, from)
	expectLine(t, source, "OK", "SELECT 1")
	expectLine(t, source, "OK", "SET string v")
	for _, write := range []string{"RPUSH", "HSET", "SADD", "ZADD"} {
		replyTo(t, source, append([]string{write, write}, numbered("0.", 2000)...)...)
	}
	runLines(t, source, "XADD stream * f v", "XGROUP CREATE stream g 0", "XREADGROUP GROUP g c STREAMS stream >")
	importWith := func(rights []string) *program {
		replyTo(t, source, append([]string{"ACL", "SETUSER", "import", "reset", "on", ">sesame"}, rights...)...)
		return runImport(t, "redis://import:sesame@"+from, node.Addr, "--replace")
	}
	importWith(rights).expectExit(0, "keys copied: 6,")
	expectLine(t, source, "[]", "ACL LOG")
	for i := range rights {
		importWith(slices.Delete(slices.Clone(rights), i, i+1)).expectExit(1, "needs these rights: "+strings.Join(rights, " "))
	}
}

func TestImportShowsItsSourceAClientCertificate(t *testing.T) {
	dir, port := t.TempDir(), freePorts(t, 1)
	file := func(name string) string { return filepath.Join(dir, name) }
	read := func(name string) string {
		content, err := os.ReadFile(file(name))
		must(t, err)
		return string(content)
	}
	for _, name := range []string{"server", "client", "stranger"} {
		issueCertificate(t, file(name), file(name+".key"))
	}
	plain := startSourceRedis(t, "--tls-port", strconv.Itoa(port), "--tls-cert-file", file("server"), "--tls-key-file", file("server.key"),
		"--tls-ca-cert-file", file("client"))
	replyTo(t, dial(t, plain), "RPUSH", "jobs", "a")
	node := startCluster(t, 1).Nodes[0]
	importWith := func(flags ...string) *program {
		return runImport(t, "rediss://"+localcluster.Loopback(port), node.Addr, append(flags, "--from-tls-ca", file("server"))...)
	}
	importWith("--from-tls-cert", file("client"), "--from-tls-key", file("client.key")).expectExit(0, "keys copied: 1,")
	importWith("--from-tls-cert", writeFile(t, read("client.key")+read("client"))).expectExit(0, "there already: 1,")
	importWith().expectExit(1, "--from-tls-cert")
	importWith("--from-tls-cert", file("stranger"), "--from-tls-key", file("stranger.key")).expectExit(1, "one that it trusts")
	importWith("--from-tls-cert", file("client")).expectExit(1, "--from-tls-key")
	importWith("--from-tls-key", file("client.key")).expectExit(2, "needs --from-tls-cert")
	runImport(t, plain, node.Addr, "--from-tls-cert", file("client")).expectExit(2, "rediss://")
}
