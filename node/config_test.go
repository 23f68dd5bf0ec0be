package node

import (
	"os"
	"testing"
)

func TestClientsAreNeverToldAWildcard(t *testing.T) {
	host, err := os.Hostname()
	if err != nil {
		t.Fatal(err)
	}
	for want, config := range map[string]Config{
		"given:1":     {Listen: ":0", Advertise: "given:1"},
		"localhost:9": {Listen: "localhost:0", PeerListen: "10.0.0.1:7"},
		"[fd00::1]:9": {Listen: "[::]:9", PeerListen: "[fd00::1]:7"},
		"peer:9":      {Listen: "0.0.0.0:9", PeerListen: ":7", PeerAdvertise: "peer:7"},
		host + ":9":   {Listen: ":9", PeerListen: "127.0.0.1:7"},
	} {
		if got, err := config.clientAddress(9); got != want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}
