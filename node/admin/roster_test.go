package admin

import (
	"context"
	"slices"
	"syscall"
	"testing"

	"raftlist/node/consensus"
	"raftlist/transport/resp/shard"
)

func TestARollCallKeepsOnlyMembersWithAClusterPort(t *testing.T) {
	serving := consensus.ClusterPort{Host: "new", Port: 2, Serving: true}
	known := func(health shard.Health) []shard.Member {
		return []shard.Member{{Node: 1, Host: "old", Port: 1, Health: health}}
	}
	moved := func(health shard.Health) []shard.Member {
		return []shard.Member{{Node: 1, Host: "new", Port: 2, Health: health}}
	}
	for name, c := range map[string]struct {
		answer consensus.MemberStatus
		want   []shard.Member
	}{
		"serving":          {consensus.MemberStatus{Node: 1, Voter: true, ClusterPort: serving}, moved(shard.Serving)},
		"joining":          {consensus.MemberStatus{Node: 1, ClusterPort: serving}, moved(shard.Down)},
		"cut off":          {consensus.MemberStatus{Node: 1, Voter: true, ClusterPort: consensus.ClusterPort{Host: "new", Port: 2}}, moved(shard.Down)},
		"dead":             {consensus.MemberStatus{Node: 1, Voter: true, Unreachable: syscall.ECONNREFUSED}, known(shard.Down)},
		"silent":           {consensus.MemberStatus{Node: 1, Voter: true, Unreachable: context.DeadlineExceeded}, known(shard.Silent)},
		"without the port": {consensus.MemberStatus{Node: 1, Voter: true}, nil},
		"never heard":      {consensus.MemberStatus{Node: 2, Voter: true, Unreachable: context.DeadlineExceeded}, nil},
	} {
		if got := withPorts([]consensus.MemberStatus{c.answer}, known(shard.Down)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %#v, want %#v", name, got, c.want)
		}
	}
}
