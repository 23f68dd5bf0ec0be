package hraft

import (
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/raft"
)

func TestAppendsSkipWhatTheSnapshotCovers(t *testing.T) {
	logs := []*raft.Log{{Index: 9}, {Index: 10}, {Index: 11}, {Index: 12}}
	for _, c := range []struct{ sent, want raft.AppendEntriesRequest }{
		{raft.AppendEntriesRequest{PrevLogEntry: 11, PrevLogTerm: 2, Entries: logs[3:]}, raft.AppendEntriesRequest{PrevLogEntry: 11, PrevLogTerm: 2, Entries: logs[3:]}},
		{raft.AppendEntriesRequest{PrevLogEntry: 10, PrevLogTerm: 2, Entries: logs[2:]}, raft.AppendEntriesRequest{Entries: logs[2:]}},
		{raft.AppendEntriesRequest{PrevLogEntry: 8, PrevLogTerm: 2, Entries: append([]*raft.Log{}, logs...)}, raft.AppendEntriesRequest{Entries: logs[2:]}},
	} {
		if skipSnapshotted(&c.sent, 10); !reflect.DeepEqual(c.sent, c.want) {
			t.Errorf("got %+v, want %+v", c.sent, c.want)
		}
	}
}

func TestASnapshotThatTheLogPassesThroughIsNotInstalled(t *testing.T) {
	d := newDuo(t)
	must(t, d.follower.history.log.StoreLogs([]*raft.Log{{Index: 9, Term: 4}, {Index: 10, Term: 5}}))
	var response raft.InstallSnapshotResponse
	done := make(chan error, 1)
	go func() {
		request := &raft.InstallSnapshotRequest{Term: 5, LastLogIndex: 9, LastLogTerm: 4, Size: 4}
		done <- d.leader.InstallSnapshot(ServerID(2), d.follower.LocalAddr(), request, &response, strings.NewReader("data"))
	}()
	d.accept(t)
	if must(t, next(t, done)); !response.Success {
		t.Fatal("the leader was told that the install failed")
	}
}
