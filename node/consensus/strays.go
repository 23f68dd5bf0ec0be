package consensus

import (
	"context"
	"slices"
	"time"

	"raftlist/transport/pause"
)

const strayInterval = 10 * time.Second

// callStrays keeps calling the listed peers that are no members. Raft never dials those, so the port would
// not learn, and log, that one belongs to another cluster, as when this node was first started without --peers.
func (m *Module) callStrays(ctx context.Context, peers []string) {
	for {
		strays := slices.Clone(peers)
		for _, server := range m.Raft.GetConfiguration().Configuration().Servers {
			strays = slices.DeleteFunc(strays, func(address string) bool { return address == string(server.Address) })
		}
		if survey(ctx, m.Port, strays); !pause.For(ctx, strayInterval) {
			return
		}
	}
}
