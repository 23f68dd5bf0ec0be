package node

import (
	"strings"
	"testing"
)

func TestClusterModeClientsAreToldAnAddressThatTheyCanDial(t *testing.T) {
	for want, config := range map[string]Config{
		"given:1":     {ClusterListen: ":9", ClusterAdvertise: "given:1", Advertise: "other:2"},
		"localhost:9": {ClusterListen: "localhost:0", Advertise: "other:2"},
		"plain:9":     {ClusterListen: ":9", Advertise: "plain:2", PeerListen: "peer:7"},
		"fd00::1:9":   {ClusterListen: "[::]:9", PeerListen: "[fd00::1]:7"},
	} {
		if got, err := config.clusterAddress(9); got.String() != want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	for _, address := range []string{"0.0.0.0:1", "[::]:1", ":1", "a:0", "a b:1", "a\nb:1", "a,b:1"} {
		if err := (Config{ClusterAdvertise: address}).check(); err == nil || !strings.Contains(err.Error(), "give --cluster-advertise") {
			t.Errorf("%q gave %v", address, err)
		}
	}
}
