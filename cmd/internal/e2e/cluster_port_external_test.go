//go:build external

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

// Each program is given one node's port and the password. It pushes a job, and waits for the list "go" without a
// timeout. Meanwhile it loses that node. It has default settings, and no retries of its own.
const (
	redisPyClusterClient = `
import sys
import redis

client = redis.RedisCluster(host="127.0.0.1", port=int(sys.argv[1]), password=sys.argv[2] or None)
client.rpush("{q}:ready", "before")
client.blpop("go")
client.pipeline().rpush("{q}:ready", "after").rpush("elsewhere", "x").execute()
print("jobs:", b" ".join(client.eval("return redis.call('LRANGE', KEYS[1], 0, -1)", 1, "{q}:ready")).decode())
`
	ioredisClusterClient = `
const Redis = require("ioredis");
const [port, password] = process.argv.slice(1);
const client = new Redis.Cluster([{ host: "127.0.0.1", port }], { redisOptions: { password } });

(async () => {
  await client.rpush("{q}:ready", "before");
  await client.blpop("go", 0);
  await client.multi().rpush("{q}:ready", "after").rpush("{q}:other", "x").exec();
  console.log("jobs:", (await client.eval("return redis.call('LRANGE', KEYS[1], 0, -1)", 1, "{q}:ready")).join(" "));
  client.disconnect();
})();
`
)

func TestClusterModeClientsOutliveTheirNode(t *testing.T) {
	tests := map[string]func(*testing.T){"redis-cli, killed": redisCLIOutlivesItsNode, "redis-cli, cut off": redisCLILeavesANodeThatIsCutOff}
	for client, command := range map[string][]string{"redis-py": {"python3", "-c", redisPyClusterClient}, "ioredis": {"node", "-e", ioredisClusterClient}} {
		outlive := func(t *testing.T, master, other *localcluster.Node, lose func()) {
			cmd := exec.Command(command[0], command[1], command[2], clusterPortOf(master), master.Password)
			cmd.Env = os.Environ()
			worker := start(t, cmd)
			eventually(t, func() error {
				if info, err := master.Do(patient(t), "INFO", "clients"); !strings.Contains(info.String(), "blocked_clients:1") {
					return fmt.Errorf("the client does not wait: %s, %v", info, err)
				}
				return nil
			})
			lose()
			must(t, other.WaitReady(patient(t)))
			_, err := other.Do(patient(t), "RPUSH", "go", "1")
			must(t, err)
			worker.expectExit(0, "jobs: before after\n")
		}
		tests[client+", killed"] = func(t *testing.T) {
			cluster, master := startShard(t)
			outlive(t, master, cluster.Except(master)[0], master.Kill)
		}
		tests[client+", cut off"] = func(t *testing.T) {
			cluster, master := startProxiedShard(t)
			outlive(t, master, cluster.Except(master)[0], func() { cluster.Isolate(master) })
		}
	}
	together(t, tests)
}

// redisCLI runs with its input open, and with a node's password.
func redisCLI(t *testing.T, node *localcluster.Node, args ...string) *program {
	cmd := exec.Command("redis-cli", args...)
	if cmd.Env = os.Environ(); node.Password != "" {
		cmd.Env = append(cmd.Env, "REDISCLI_AUTH="+node.Password)
	}
	keyboard, err := cmd.StdinPipe()
	must(t, err)
	cli := start(t, cmd)
	cli.input = keyboard
	return cli
}

// redis-cli keeps no list of nodes, so its user has to name another.
func redisCLIOutlivesItsNode(t *testing.T) {
	cluster, master := startShard(t)
	check := func(node *localcluster.Node, replicas int) {
		redisCLI(t, node, "--cluster", "check", node.ClusterAddr).expectExit(0,
			fmt.Sprintf("1 keys | 16384 slots | %d slaves", replicas), "All nodes agree", "All 16384 slots covered")
	}
	survivors, cli := cluster.Except(master), redisCLI(t, master, "-c", "-p", clusterPortOf(master))
	cli.press("RPUSH jobs before\n")
	cli.waitFor(`^1\n`)
	check(survivors[0], 2)
	master.Kill()
	must(t, survivors[0].WaitReady(patient(t)))
	cli.press("CONNECT 127.0.0.1 " + clusterPortOf(survivors[0]) + "\nRPUSH jobs after\nLRANGE jobs 0 -1\n")
	cli.waitFor(`^2\nbefore\nafter\n`)
	waitOffered(t, survivors...)
	check(survivors[0], 1)

	// With no majority anywhere, there is nowhere to send a client.
	survivors[1].Kill()
	waitPage(t, urlOf(survivors[0], "/readyz"), `\A503`)
	cli = redisCLI(t, survivors[0], "-c", "-p", clusterPortOf(survivors[0])) // The node has hung up on the first.
	cli.press("CLUSTER SLOTS\nLLEN jobs\n")
	cli.waitFor(`(?s)^CLUSTERDOWN .*offers no slots.*\nCLUSTERDOWN .*did not run`)
}

func TestClusterPortWorksBesideAReleasedNode(t *testing.T) {
	t.Parallel()
	cluster, err := localcluster.Start(localcluster.Config{Binary: releasedBinary(t), Dir: t.TempDir(), Nodes: 3, ClusterPorts: true})
	must(t, err)
	supervise(t, cluster, cluster.Close)
	_, upgraded := roles(t, cluster)
	for _, node := range upgraded {
		restartOn(t, node, binary)
	}
	client := clusterClient(t, waitOffered(t, upgraded...))
	must(t, client.RPush(patient(t), "jobs", "a").Err())
	expectLine(t, dial(t, cluster.Except(upgraded...)[0].Addr), "a", "LPOP jobs")
}

func redisCLILeavesANodeThatIsCutOff(t *testing.T) {
	cluster, master := startProxiedShard(t)
	cluster.Isolate(master)
	waitPage(t, urlOf(master, "/readyz"), `\A503`)
	redisCLI(t, master, "-c", "-p", clusterPortOf(master), "RPUSH", "jobs", "a").expectExit(0)
	expectLine(t, dial(t, cluster.Except(master)[0].Addr), "[a]", "LRANGE jobs 0 -1")
}
