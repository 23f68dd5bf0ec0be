//go:build external

package e2e

import "testing"

func TestBenchComparesItsOwnClusterWithRedis(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	runBench(t, []string{"--dir", dir, "--workloads=push,wake"},
		`redis +[1-9].* 1\.00$`, `leader +[1-9]`, `follower +[1-9]`, `spread +[1-9]`, `follower > follower2 +\d`)
	must(t, checkEmpty(dir))
}
