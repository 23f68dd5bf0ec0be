//go:build external

package e2e

import (
	"strings"
	"testing"
)

func TestImportFillsTheDiskUpToMaxdisk(t *testing.T) {
	from, node := startSourceRedis(t), startCluster(t, 1).Nodes[0]
	source, target := dial(t, from), dial(t, node.Addr)
	replyTo(t, source, append([]string{"RPUSH", "backlog"}, numbered(strings.Repeat("j", 1<<10), 48<<10)...)...)
	expectLine(t, target, "OK", "CONFIG SET maxmemory 8mb")
	expectLine(t, target, "OK", "CONFIG SET maxdisk 16mb")
	runImport(t, from, node.Addr).expectExit(1, "maxdisk")
	expectLine(t, target, "0", "DBSIZE")

	expectLine(t, target, "OK", "CONFIG SET maxdisk 64mb")
	runImport(t, from, node.Addr).expectExit(0)
	if stored := blockFigure(t, node, "blocks_stored_bytes"); stored < 40<<20 {
		t.Errorf("only %d bytes are in blocks", stored)
	}
	runImport(t, from, node.Addr).expectExit(0) // It compares every element.
	expectLine(t, target, "49152", "LLEN backlog")
}
