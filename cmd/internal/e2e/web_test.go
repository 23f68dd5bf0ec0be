package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

// waitPage waits until one answer, which begins with its status code, matches all the patterns.
func waitPage(t *testing.T, url string, patterns ...string) (page string) {
	t.Helper()
	client := http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
	eventually(t, func() error {
		response, err := client.Get(url)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		page = fmt.Sprintf("%d\n%s", response.StatusCode, body)
		for _, pattern := range patterns {
			if !regexp.MustCompile("(?m)" + pattern).MatchString(page) {
				return fmt.Errorf("%s does not match %s:\n%s", url, pattern, page)
			}
		}
		return err
	})
	return page
}

func urlOf(node *localcluster.Node, path string) string { return "http://" + node.HTTP + path }

func TestReadinessNamesWhatFails(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	for _, node := range cluster.Nodes {
		waitPage(t, urlOf(node, "/readyz"), `\A200\nok$`)
	}
	followers[0].Kill()
	followers[1].Kill()
	waitPage(t, urlOf(leader, "/readyz"), `\A503`, "^no leader")
	waitPage(t, urlOf(leader, "/livez"), `\A200`)
	waitPage(t, urlOf(leader, "/metrics"), "^raftlist_has_leader 0", "^raftlist_ready 0", `^raftlist_member_up{member="`+followers[0].PeerAdvertise+`"} 0`)

	must(t, leader.Restart())
	waitPage(t, urlOf(leader, "/readyz"), `\A503`, "^catching up")
	must(t, followers[0].Wipe())
	must(t, followers[0].Start())
	waitPage(t, urlOf(followers[0], "/readyz"), `\A503`, "^(no cluster yet|not a voter yet)")

	// No client sends anything, and yet each node must come to be ready.
	must(t, followers[1].Start())
	for _, node := range cluster.Nodes {
		waitPage(t, urlOf(node, "/readyz"), `\A200`)
	}
	log, err := os.ReadFile(leader.LogPath)
	must(t, err)
	for _, event := range []string{"the cluster has a leader", "lost the leader"} {
		if !strings.Contains(string(log), event) {
			t.Errorf("the log does not say %q", event)
		}
	}
}

func TestAStoppingNodeIsNotReady(t *testing.T) {
	t.Parallel()
	leader, followers := roles(t, startCluster(t, 3))
	followers[0].Kill()
	followers[1].Kill()
	// With no majority the push is held, and the node with it. CLIENT INFO shows the name to others at once, and so that all three were read.
	observer := dial(t, leader.Addr)
	must(t, pipeline(dial(t, leader.Addr), "CLIENT SETNAME pusher", "CLIENT INFO", "RPUSH jobs a"))
	eventually(t, func() error {
		clients, err := observer.Do("CLIENT", "LIST")
		if err == nil && !strings.Contains(clients.String(), "name=pusher") {
			return fmt.Errorf("the push has not arrived: %s", clients)
		}
		return err
	})
	must(t, leader.Process().Signal(syscall.SIGTERM))
	waitPage(t, urlOf(leader, "/readyz"), `\A503`, "^stopping")
}

func TestMetricsFollowQueuesAndTheLog(t *testing.T) {
	t.Parallel()
	leader, followers := roles(t, startCluster(t, 3))
	conn := dial(t, leader.Addr)
	expectLine(t, conn, "5", "RPUSH jobs a b c d e")
	expectLine(t, conn, "2", "RPUSH jobs:dead x y")
	take(t, conn, "jobs a 1", "1 jobs LEASE 600000")
	block(t, leader, 1, "BLPOP idle 0")
	const synced = `^raftlist_sync_duration_seconds_bucket{le="4.096"} [1-9]`
	waitPage(t, urlOf(followers[0], "/metrics"), synced, `^raftlist_leader_changes_total [1-9]`, `^raftlist_keys 2$`, `^raftlist_memory_used_bytes [1-9]`,
		`^raftlist_queue_depth{db="0",queue="jobs"} 4$`, `^raftlist_queue_leases{db="0",queue="jobs"} 1$`,
		`^raftlist_queue_dead_letters{db="0",queue="jobs"} 2$`, `^raftlist_queue_waiters{db="0",queue="idle"} 1$`)
	waitPage(t, urlOf(leader, "/metrics"), synced, `^raftlist_clients [1-9]`, `^raftlist_clients_blocked 1$`, `^raftlist_commit_duration_seconds_count [1-9]`)
}

func TestMetricsNeedThePasswordAndHealthDoesNot(t *testing.T) {
	t.Parallel()
	node := startClusterWith(t, localcluster.Config{Nodes: 1, Password: "a-long-enough-password"}).Nodes[0]
	waitPage(t, urlOf(node, "/readyz"), `\A200`)
	waitPage(t, urlOf(node, "/metrics"), `\A401`)
	waitPage(t, "http://any:a-long-enough-password@"+node.HTTP+"/metrics", "^raftlist_is_leader 1")
}

func TestHTTPUsesTheClientsCertificate(t *testing.T) {
	t.Parallel()
	dir, port := t.TempDir(), freePorts(t, 1)
	cert, key, addr := filepath.Join(dir, "cert"), filepath.Join(dir, "key"), localcluster.Loopback(port+localcluster.HTTPPortOffset)
	issueCertificate(t, cert, key)
	start(t, serveOn(t, port, "--http", addr, "--tls-cert", cert, "--tls-key", key))
	waitPage(t, "http://"+addr+"/livez", `\A400`)

	pem, err := os.ReadFile(cert)
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pem)
	client := http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}}
	response, err := client.Get("https://" + addr + "/livez")
	must(t, err)
	must(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Errorf("got %s", response.Status)
	}
}
