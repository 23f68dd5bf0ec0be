package hraft

import (
	"errors"
	"io"
	"testing"
	"time"

	"github.com/hashicorp/raft"
)

func TestAnOutdatedSnapshotIsLetGoWhileItsFollowerIsAway(t *testing.T) {
	d := newDuo(t)
	d.follower.port.SetCluster(0)
	d.leader.out.history.snapshotIndex = func() uint64 { return 20 }
	must(t, d.leader.history.log.StoreLog(&raft.Log{Index: 15}))
	file, writer := io.Pipe()
	done, closed := make(chan error, 1), make(chan error, 1)
	go func() {
		request := &raft.InstallSnapshotRequest{Term: 5, LastLogIndex: 9, Size: 1}
		done <- d.leader.InstallSnapshot(ServerID(2), d.follower.LocalAddr(), request, new(raft.InstallSnapshotResponse), file)
	}()
	go func() {
		_, err := writer.Write([]byte("s"))
		closed <- err
	}()
	if err := next(t, closed); !errors.Is(err, io.ErrClosedPipe) {
		t.Fatalf("the snapshot was not closed: %v", err)
	}
	d.follower.port.SetCluster(7)
	if err := next(t, done); !errors.Is(err, errOutdatedSnapshot) {
		t.Fatalf("got %v", err)
	}
}

func TestALaneCanBeGivenMoreTime(t *testing.T) {
	if got, err := time.ParseDuration(string(snapshotLane.extended(2 * time.Hour))); err != nil || got != 125*time.Minute {
		t.Fatalf("got %v, %v", got, err)
	}
}
