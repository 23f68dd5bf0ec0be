//go:build external

package e2e

import (
	"os/exec"
	"strconv"
	"testing"
)

const sentinelScript = `
import os, signal, sys, time
import redis

protocol, password, pid, *addrs = sys.argv[1:]
options = dict(password=password, socket_timeout=5)
# Sentinels are asked in RESP2: in RESP3 redis-py 7.4 cannot read even Redis's own.
sentinel = redis.Sentinel([(a.split(":")[0], int(a.split(":")[1])) for a in addrs],
                          min_other_sentinels=2, sentinel_kwargs=options, protocol=int(protocol), **options)
client = sentinel.master_for("raftlist")
client.rpush("jobs", "before")
assert client.info("server")["process_id"] == int(pid)
os.kill(int(pid), signal.SIGKILL)
while True:
    try:
        if client.info("server")["process_id"] != int(pid) and client.llen("jobs"):
            break
    except redis.RedisError:
        time.sleep(0.01)
print(client.rpush("jobs", "after"), sentinel.slave_for("raftlist").llen("jobs"))
`

func TestSentinelClientOfRedisPyOutlivesItsNode(t *testing.T) {
	for _, protocol := range []string{"2", "3"} {
		t.Run("RESP"+protocol, func(t *testing.T) {
			t.Parallel()
			_, leader, addrs := startSentinels(t)
			args := append([]string{"-c", sentinelScript, protocol, sentinelPassword, strconv.Itoa(leader.Process().Pid())}, addrs...)
			if output, err := exec.CommandContext(patient(t), "python3", args...).CombinedOutput(); string(output) != "2 2\n" {
				t.Fatalf("%v: %s", err, output)
			}
		})
	}
}
