package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// workerFromDocs saves the page's example in a language, and returns the file's path.
func workerFromDocs(t *testing.T, language, name string) string {
	t.Helper()
	page, err := os.ReadFile("../../../docs/queues.md")
	must(t, err)
	_, rest, found := strings.Cut(string(page), "```"+language+"\n")
	if !found {
		t.Fatalf("the page has no %s example", language)
	}
	code, _, _ := strings.Cut(rest, "```")
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(code), 0o600))
	return path
}

// exerciseWorker gives a worker good jobs, a bad one, an error reply, and the loss of its node.
func exerciseWorker(t *testing.T, name string, args ...string) {
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	conn := dial(t, followers[0].Addr)
	expectLine(t, conn, "OK", "Q.POLICY SET jobs max-deliveries 2 archive-length 10")
	expectLine(t, conn, "OK", "SET jobs text")
	worker := start(t, exec.Command(name, append(args, leader.Addr, followers[0].Addr, followers[1].Addr)...))
	worker.waitFor("WRONGTYPE")
	must(t, pipeline(conn, "DEL jobs", "RPUSH jobs 2 bad 3"))
	expectReplies(t, conn, "1", "3")
	worker.waitFor(`(?s)2 squared is 4.*3 squared is 9`)
	waitQueue(t, conn, "jobs", "total-acknowledged 2", "dead 1", "waiting 1")

	var survivor string
	for _, node := range cluster.Nodes {
		reply, err := dial(t, node.Addr).Do("INFO", "clients")
		must(t, err)
		if strings.Contains(reply.String(), "blocked_clients:1\r") {
			node.Kill()
			other := cluster.Except(node)[0]
			must(t, other.WaitReady(patient(t)))
			survivor = other.Addr
			break
		}
	}
	if survivor == "" {
		t.Fatal("the worker waits on no node")
	}
	conn = dial(t, survivor)
	expectLine(t, conn, "1", "Q.PUSH jobs 4")
	worker.waitFor("4 squared is 16")
	waitQueue(t, conn, "jobs", "ready 0", "leased 0", "total-acknowledged 3")
	expectLine(t, conn, "[2 3 4]", "LRANGE jobs:done 0 -1")
	expectLine(t, conn, "[bad]", "LRANGE jobs:dead 0 -1")
}

func TestQueueWorkerInGo(t *testing.T) {
	t.Parallel()
	worker := filepath.Join(t.TempDir(), "worker")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", worker, workerFromDocs(t, "go", "worker.go"))
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	exerciseWorker(t, worker)
}
