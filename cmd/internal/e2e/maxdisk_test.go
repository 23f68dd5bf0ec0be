package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"raftlist/cmd/internal/respclient"
)

// checkDefaultMaxDisk fails if the limit is still that of a cluster which knows none of its disks.
func checkDefaultMaxDisk(t *testing.T, conn *respclient.Conn) error {
	reply, err := conn.Do("CONFIG", "GET", "maxdisk")
	if err != nil || len(reply.Items) != 2 {
		return fmt.Errorf("got %v, %w", reply, err)
	}
	if limit := number(t, string(reply.Items[1].Text)); limit <= 0 || limit > 1<<55 {
		return fmt.Errorf("maxdisk is %d", limit)
	}
	return nil
}

func TestMaxDiskIsInForceFromTheFirstCommandAndShown(t *testing.T) {
	t.Parallel()
	node := startCluster(t, 1).Nodes[0]
	conn := dial(t, node.Addr)
	must(t, checkDefaultMaxDisk(t, conn))
	expectLine(t, conn, "OK", "CONFIG SET maxdisk 3mb")
	expect(t, conn, "1", "RPUSH", "jobs", strings.Repeat("j", 1<<20+256<<10-8))

	waitPage(t, "http://"+node.HTTP+"/metrics", `^raftlist_disk_used_bytes 1.048576e\+06$`, `^raftlist_disk_limit_bytes 3.145728e\+06$`)
	fields, err := respclient.Info(patient(t), node.Addr, "memory")
	if must(t, err); fields["used_disk"] != "1048576" || fields["maxdisk"] != "3145728" {
		t.Errorf("INFO gave %v", fields)
	}
	start(t, raftlist(t, "status", "--addr", node.Addr)).expectExit(0, "1.0 MiB of 3.0 MiB")
}

func TestAnUpgradedClusterLearnsOfItsDisks(t *testing.T) {
	t.Parallel()
	_, addr := serveData(t, unpackFixture(t, filepath.Join(fixtureFolder, "1")))
	conn := dial(t, addr)
	eventually(t, func() error { return checkDefaultMaxDisk(t, conn) })
}
