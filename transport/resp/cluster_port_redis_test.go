//go:build external

package resp

import (
	"net"
	"strings"
	"testing"
)

func TestRedisGivesTheSameTranscriptInClusterMode(t *testing.T) {
	bus := listen(t)
	_, port, _ := net.SplitHostPort(bus.Addr().String())
	_ = bus.Close()
	address := startRedis(t, "--cluster-enabled", "yes", "--cluster-port", port)
	c := dial(t, address)
	c.check("CLUSTER ADDSLOTSRANGE 0 16383", "+OK")
	eventually(t, "Redis serves its slots", func() bool { return strings.Contains(c.ask("CLUSTER INFO"), "cluster_state:ok") })
	runTranscript(t, "testdata/cluster_port.txt", func(t *testing.T) *client { return dial(t, address) })
}
