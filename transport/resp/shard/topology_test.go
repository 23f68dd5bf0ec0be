package shard

import (
	"slices"
	"testing"
)

// trio is nodes 1 to 3 as node 3 sees them.
func trio(leader uint64, first, second Health) Topology {
	members := []Member{{Node: 1, Health: first}, {Node: 2, Health: second}, {Node: 3}}
	return Topology{Members: members, Self: members[2], Leader: leader}
}

func TestTheMasterIsALiveMember(t *testing.T) {
	for name, c := range map[string]struct {
		Topology
		want uint64
	}{
		"the leader":                   {trio(2, Serving, Serving), 2},
		"a leader without the port":    {trio(9, Serving, Serving), 1},
		"and the first member is dead": {trio(9, Down, Serving), 2},
		"a leader that is stopping":    {trio(2, Silent, Down), 3},
		"an election":                  {trio(0, Serving, Serving), 3},
	} {
		if master, ok := c.Master(); !ok || master.Node != c.want {
			t.Errorf("%s: got %d, %t; want %d", name, master.Node, ok, c.want)
		}
		if _, ok := c.Detour(0); ok {
			t.Errorf("%s: a node that is not cut off sends clients on", name)
		}
	}
}

func TestANodeThatIsCutOffOffersOnlyDetours(t *testing.T) {
	for _, c := range []struct {
		Topology
		want []uint64
	}{
		{trio(0, Silent, Serving), []uint64{1, 2, 1}},
		{trio(0, Down, Silent), []uint64{2, 2, 2}},
		{trio(0, Down, Down), nil},
	} {
		c.CutOff = true
		var got []uint64
		for turn := range uint64(3) {
			if member, ok := c.Detour(turn); ok {
				got = append(got, member.Node)
			}
		}
		if _, offered := c.Master(); offered || !slices.Equal(got, c.want) {
			t.Errorf("got the detours %v, want %v; a master: %t", got, c.want, offered)
		}
	}
}
