package node

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"raftlist/node/consensus"
	"raftlist/node/refusal"
	"raftlist/node/store"
)

// checkData stops a node from founding or joining a cluster by mistake.
func (c Config) checkData() error {
	dir, err := filepath.Abs(c.DataDir)
	if err != nil {
		return err
	}
	if !store.IsClusterless(dir) {
		if parent := filepath.Dir(dir); holdsCluster(parent) {
			c.Logger.Warn("the folder above the data directory holds other data, perhaps restored there by mistake", "folder", parent)
		}
		return nil
	}
	if misplaced := dataNextTo(dir); misplaced != "" {
		return refusal.Mark(fmt.Errorf("%s has no cluster's data, but %s does, so this node will not start empty: "+
			"give --data %[2]s, or move that data away and restore or recover with --data %[1]s", dir, misplaced))
	}
	if c.ListedOnly && !c.isListed() {
		return refusal.Mark(fmt.Errorf("this node has no data and --peers does not list its address %s, so with --listed-only it will not join: "+
			"to add a member, list it there", c.peerAddress()))
	}
	return nil
}

// dataNextTo returns the folder above dir, or one inside it, that holds a cluster's data. Folders
// beside it do not count: that is where the other nodes of one machine are.
func dataNextTo(dir string) string {
	folders := []string{filepath.Dir(dir)}
	entries, _ := os.ReadDir(dir) // Opening the directory reports this error.
	for _, entry := range entries {
		folders = append(folders, filepath.Join(dir, entry.Name()))
	}
	// What an interrupted restore or recovery left has a message of its own.
	folders = slices.DeleteFunc(folders, store.IsUnfinished)
	if i := slices.IndexFunc(folders, holdsCluster); i >= 0 {
		return folders[i]
	}
	return ""
}

func holdsCluster(path string) bool { return store.IsDataDirectory(path) && !store.IsClusterless(path) }

func (c Config) peerAddress() string { return cmp.Or(c.PeerAdvertise, c.PeerListen) }

func (c Config) isListed() bool {
	own, _ := consensus.TidyAddress(c.peerAddress())
	return slices.ContainsFunc(c.Peers, func(typed string) bool {
		address, err := consensus.TidyAddress(typed)
		return err == nil && address == own
	})
}
