//go:build external

package e2e

import (
	"os"
	"os/exec"
	"testing"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/localcluster"
)

// Each program has a worker that waits for one job without a timeout, and a producer that
// pushes that job once it sees the key "go". Both try again after any error.
const (
	redisPyPair = `
import sys, threading, time
import redis

def connect():
    return redis.Sentinel([("127.0.0.1", int(port)) for port in sys.argv[1:]]).master_for("raftlist")

def insist(call):
    while True:
        try:
            if result := call():
                return result
        except redis.RedisError:
            pass
        time.sleep(0.02)

worker, producer = connect(), connect()
producer.ping()
threading.Thread(target=lambda: print("took", insist(lambda: worker.blpop("q"))[1].decode())).start()
insist(lambda: producer.get("go"))
producer.rpush("q", "job")
`
	ioredisPair = `
const Redis = require("ioredis");
const connect = () => new Redis({ name: "raftlist", sentinels: process.argv.slice(1).map((port) => ({ host: "127.0.0.1", port })) });

async function insist(call) {
  for (;;) {
    const result = await call().catch(() => null);
    if (result) return result;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

const [worker, producer] = [connect(), connect()];
producer.ping().then(() => insist(() => worker.blpop("q", 0))).then(([, job]) => { console.log("took", job); process.exit(); });
insist(() => producer.get("go")).then(() => producer.rpush("q", "job"));
`
)

func TestSentinelClientsLeaveANodeThatIsCutOff(t *testing.T) {
	for client, command := range map[string][]string{"redis-py": {"python3", "-c", redisPyPair}, "ioredis": {"node", "-e", ioredisPair}} {
		run := func(t *testing.T, sentinels ...*localcluster.Node) *program {
			cmd := exec.Command(command[0], command[1:]...)
			for _, node := range sentinels {
				cmd.Args = append(cmd.Args, clientPort(node))
			}
			cmd.Env = os.Environ()
			return start(t, cmd)
		}
		finish := func(t *testing.T, c trio, pair *program) {
			must(t, c.other.WaitReady(patient(t)))
			expectLine(t, dial(t, c.other.Addr), "OK", "SET go 1")
			pair.expectExit(0, "took job")
		}
		connected := func(sentinels func(trio) []*localcluster.Node) func(*testing.T) {
			return func(t *testing.T) {
				c := startTrio(t, faults.Options{})
				pair := run(t, sentinels(c)...)
				waitBlocked(t, c.leader.Addr, 1)
				c.Isolate(c.leader)
				finish(t, c, pair)
			}
		}
		tests := map[string]func(*testing.T){}
		tests["whose first sentinel it is"] = connected(func(c trio) []*localcluster.Node { return []*localcluster.Node{c.leader, c.follower, c.other} })
		tests["which never asked it"] = connected(func(c trio) []*localcluster.Node { return []*localcluster.Node{c.follower, c.other, c.leader} })
		tests["which starts afterwards"] = func(t *testing.T) {
			c := startTrio(t, faults.Options{})
			c.Isolate(c.follower)
			waitPage(t, urlOf(c.follower, "/metrics"), "^raftlist_has_leader 0")
			finish(t, c, run(t, c.follower, c.other, c.leader))
		}
		for name, test := range tests {
			t.Run(client+", "+name, func(t *testing.T) { t.Parallel(); test(t) })
		}
	}
}
