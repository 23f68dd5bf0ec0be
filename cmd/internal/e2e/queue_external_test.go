//go:build external

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
)

func TestQueueWorkerInPython(t *testing.T) {
	t.Parallel()
	exerciseWorker(t, "python3", workerFromDocs(t, "python", "worker.py"))
}

func TestQueueHintsInRedisCLI(t *testing.T) {
	t.Parallel()
	addr := startCluster(t, 1).Nodes[0].Addr
	expectLine(t, dial(t, addr), "1", "RPUSH jobs a")
	cmd := exec.Command("redis-cli", "-u", "redis://"+addr)
	cmd.Env = append(os.Environ(), "TERM=xterm", "HOME="+t.TempDir())
	terminal := startOnTerminal(t, cmd)
	terminal.waitFor(regexp.QuoteMeta(addr + "> "))
	terminal.press("q.take ")
	terminal.waitFor(regexp.QuoteMeta("numkeys key [key ...] [COUNT count] [LEASE milliseconds] [BLOCK milliseconds] [LEFT|RIGHT] [TIED]"))
	terminal.press("1 jobs\r")
	terminal.waitFor(`(?s)"jobs".*"[0-9a-f]{16}-1".*"a".*\(integer\) 1`)
}
