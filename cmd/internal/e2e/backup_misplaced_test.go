package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

func TestANodeDoesNotStartEmptyOneFolderFromRestoredData(t *testing.T) {
	t.Parallel()
	source := startCluster(t, 1).Nodes[0]
	expectLine(t, dial(t, source.Addr), "1", "RPUSH jobs a")
	file, _ := backUp(t, source.Addr)
	for _, folders := range []struct{ restored, served string }{{"volume", "volume/data"}, {"volume/data", "volume"}} {
		port, root := freePorts(t, 1), t.TempDir()
		restored, served := filepath.Join(root, folders.restored), filepath.Join(root, folders.served)
		restoreInto(t, file, restored)
		for range 2 {
			start(t, serveOn(t, port, "--data", served)).expectExit(1, "will not start empty", "give --data "+restored+",")
		}
		startServing(t, serveOn(t, port, "--data", restored), port)
		expectLine(t, dial(t, localcluster.Loopback(port)), "[a]", "LRANGE jobs 0 -1")
	}

	// A node that has a cluster already may have taken writes, so it goes on.
	port, volume := freePorts(t, 1), filepath.Join(t.TempDir(), "volume")
	restoreInto(t, file, volume)
	source.Kill()
	must(t, os.Rename(source.DataDir, filepath.Join(volume, "data")))
	startServing(t, serveOn(t, port, "--data", filepath.Join(volume, "data")), port).waitFor("restored there by mistake")
}
