package workload

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"raftlist/cmd/internal/respclient"
	"raftlist/transport/pause"
)

const (
	// streamsVersion is the cluster version that brought streams, the steering of queues, and the commands that pick random members and keys.
	streamsVersion = 2
	versionPause   = 100 * time.Millisecond
)

// clusterVersion is a version that every node has said the cluster has.
type clusterVersion struct{ known atomic.Int64 }

func (v *clusterVersion) atLeast(version int) bool { return int64(version) <= max(v.known.Load(), 1) }

// ask changes nothing unless every node answers, as a node that is behind refuses newer commands.
func (v *clusterVersion) ask(ctx context.Context, addrs []string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	least := streamsVersion
	for _, addr := range addrs {
		fields, err := respclient.Info(ctx, addr, "server")
		if err != nil {
			return
		}
		version, _ := strconv.Atoi(fields["raftlist_cluster_version"]) // The first release lacks the field.
		least = min(least, version)
	}
	v.known.Store(int64(least))
}

// follow returns once the cluster has every command that the workloads use.
func (v *clusterVersion) follow(ctx context.Context, addrs []string) {
	for !v.atLeast(streamsVersion) && pause.For(ctx, versionPause) {
		v.ask(ctx, addrs)
	}
}
