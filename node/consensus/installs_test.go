package consensus

import (
	"sync/atomic"
	"testing"

	"github.com/hashicorp/raft"
)

// A second install would clear an entry that the follower has on disk and goes on claiming in elections.
func TestALostReplyAfterAnInstallCausesNoSecondInstall(t *testing.T) {
	t.Parallel()
	leader, other, follower := newCluster(t)
	follower.stop()
	write(t, "second", leader, other)
	write(t, "third", leader, other)
	leader.compact()
	other.compact()
	start(follower)
	awaitWord(t, "third", follower)
	installed := follower.member().Raft.LastContact()
	eventually(t, "the leader goes on after the install", func() bool {
		return follower.member().Raft.LastContact().Sub(installed) > 2*commitTimeout
	})
	follower.stop()

	// The follower synced the entry after its snapshot, and died before it replied.
	last := leader.member().Raft.LastIndex()
	write(t, "acknowledged", leader, other)
	var entry raft.Log
	must(t, leader.dir.Log().GetLog(last+1, &entry))
	dir := follower.open()
	must(t, dir.Log().StoreLog(&entry))
	must(t, dir.Close())

	var restores atomic.Int32
	follower.onRestore = func() { restores.Add(1) }
	start(follower)
	awaitWord(t, "acknowledged", follower)
	if n := restores.Load(); n != 1 {
		t.Fatalf("the follower restored %d snapshots, want only its own at start", n)
	}
}
