//go:build external && linux

package deploytest

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// checkFounding starts the nodes, and wants them healthy by their own checks and one cluster.
func checkFounding(t *testing.T, hosts []*host) []*host {
	startAll(hosts)
	for i, h := range hosts {
		for _, p := range h.probes {
			eventually(t, "a probe of "+h.name, func() error { return h.get(p) })
		}
		h.awaitHealth(true)
		length, err := h.client.RPush(t.Context(), "hosts", h.name).Result()
		if err != nil || length != int64(i+1) {
			t.Fatalf("push %d, through %s, gave %d, %v", i+1, h.name, length, err)
		}
	}
	return hosts
}

func TestComposeClusterOnThreeHosts(t *testing.T) {
	t.Parallel()
	hosts := checkFounding(t, newHosts(t, composeSettings(t)))
	load := startLoad(t, hosts)
	load.awaitProgress(t)

	wiped := leaderOf(t, hosts)
	wiped.wipe()
	wiped.start(nil)
	wiped.awaitReady()
	load.awaitProgress(t)

	// Readiness is the only gate, as in a StatefulSet's update.
	for _, h := range hosts {
		h.stop()
		h.start(nil)
		h.awaitReady()
		load.awaitProgress(t)
	}
	load.stop()
	leaderOf(t, hosts)

	status := hosts[0].raftlist("status")
	for _, h := range hosts {
		if !strings.Contains(status, h.env["RAFTLIST_ADVERTISE"]) {
			t.Errorf("status lacks %s:\n%s", h.name, status)
		}
	}

	checkClientsTurnedAway(t, hosts[0])
	checkNodesTurnedAway(t, hosts)
	for _, h := range hosts {
		load.check(t, h)
	}

	checkComposeRestore(t, hosts)
	for _, h := range hosts {
		load.check(t, h)
	}

	hosts[1].process.Kill()
	hosts[1].awaitHealth(false)
	hosts[0].awaitHealth(true)
	hosts[2].process.Kill()
	hosts[0].awaitHealth(false)
}

func checkClientsTurnedAway(t *testing.T, h *host) {
	for password, want := range map[string]string{"": "NOAUTH", "not-" + h.password: "WRONGPASS"} {
		if err := h.connect(password, h.dialTLS).Del(t.Context(), "hosts").Err(); !redis.HasErrorPrefix(err, want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
	if h.connect(h.password, h.dialPlain).Del(t.Context(), "hosts").Err() == nil {
		t.Error("a client without TLS was served")
	}
	if h.client.Exists(t.Context(), "hosts").Val() != 1 {
		t.Error("a refused command ran")
	}
}

// checkNodesTurnedAway puts strangers in the last member's place, and then the member again.
func checkNodesTurnedAway(t *testing.T, hosts []*host) {
	h, ctx := hosts[2], t.Context()
	h.stop()
	stranger := map[string]string{"RAFTLIST_DATA": path.Join(h.volume, "stranger"), "RAFTLIST_SECRET_FILE": "/wrong"}
	write(t, h.path("/wrong"), strings.Repeat("wrong", 8), 0o644)
	h.start(stranger)
	awaitLog(t, h.process, "waiting to found or join a cluster")
	if log := h.process.Output(); !strings.Contains(log, "secret") || strings.Contains(log, "joining a cluster") {
		t.Errorf("a node with a wrong secret must stay out and say why; it logged:\n%s", log)
	}
	h.process.Kill()

	// With the right secret it founds a cluster of its own, and then gets the member's very settings.
	delete(stranger, "RAFTLIST_SECRET_FILE")
	stranger["RAFTLIST_PEERS"] = h.env["RAFTLIST_PEER_ADVERTISE"]
	h.start(stranger)
	h.awaitReady()
	h.stop()
	delete(stranger, "RAFTLIST_PEERS")
	h.start(stranger)
	h.awaitReady()
	must(t, h.client.RPush(ctx, "foreign", "x").Err())
	eventually(t, "the members to meet the stranger", func() error {
		if logs := hosts[0].process.Output() + hosts[1].process.Output(); !strings.Contains(logs, "belongs to another cluster") {
			return fmt.Errorf("no refusal in:\n%s", logs)
		}
		return nil
	})
	for key, other := range map[string]*host{"hosts": h, "foreign": hosts[0]} {
		if found, err := other.client.Exists(ctx, key).Result(); err != nil || found != 0 {
			t.Errorf("EXISTS %s in the other cluster gave %d, %v", key, found, err)
		}
	}
	h.stop()

	h.start(nil)
	h.awaitReady()
	leaderOf(t, hosts)
}
