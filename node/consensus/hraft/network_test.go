package hraft

import (
	"testing"

	"github.com/hashicorp/raft"
)

func TestANodeIsNotGoneWhileItHasAStreamOpen(t *testing.T) {
	d, refusing := newDuo(t), openPort(t, 7, 3, listen(t)).Address()
	must(t, next(t, d.send(raft.AppendEntriesRequest{Term: 5})))
	if d.follower.port.Gone(t.Context(), 1, refusing) {
		t.Fatal("a leader that cannot be dialed but sends heartbeats counts as gone")
	}
	must(t, d.leader.Close())
	next(t, d.follower.port.HangUps())
	if !d.follower.port.Gone(t.Context(), 1, refusing) {
		t.Fatal("a closed leader does not count as gone")
	}
}

func TestOnlyASnapshotMayBeOfAnySize(t *testing.T) {
	for first := range byte(5) {
		if bounded := maxRequestBytes(first) == maxMessageBytes; bounded == (first == installSnapshotType) {
			t.Errorf("a call of type %d may have %d bytes", first, maxRequestBytes(first))
		}
	}
}
