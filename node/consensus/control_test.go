package consensus

import (
	"encoding/json"
	"net/netip"
	"testing"

	"raftlist/node/consensus/hraft"
)

// Released nodes read these names, which differ from the fields' own.
func TestControlCallsKeepTheirNamesOnTheWire(t *testing.T) {
	for want, message := range map[string]any{
		`{}`: request{},
		`{"application":{"admitted":true,"caught_up":true}}`:                    request{Join: &joinRequest{true, true}},
		`{"inquiry":{"witness":1,"reign":{"leader":2,"address":"b","term":3}}}`: request{Poll: &pollRequest{1, leadership{2, "b", 3}}},
		`{"removal":{"node":1}}`:                                                request{Removal: &removal{1}},
		`{"sightings":{"1":[{"boot":2,"term":3,"index":4}]}}`:                   request{Stamps: &memberStamps{1: {{Boot: 2, Term: 3, Index: 4}}}},
		`{"referred":"127.0.0.1"}`:                                              request{Client: netip.MustParseAddr("127.0.0.1")},
		`{"host":"a","port":1,"serving":true}`:                                  ClusterPort{"a", 1, true},
		`{"standing":"nonvoter","commit":1}`:                                    changeReply{roleNonvoter, 1},
		`{"lost":true,"term":1,"log":{"term":2,"index":3}}`:                     pollReply{true, 1, hraft.Position{Term: 2, Index: 3}},
	} {
		if got, err := json.Marshal(message); string(got) != want {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}
