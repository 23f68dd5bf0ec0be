package admin

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"raftlist/fsm/entry"
	"raftlist/node/consensus"
	"raftlist/transport/pause"
	"raftlist/transport/resp/commands"
)

const upgradePollInterval = 500 * time.Millisecond

// upgrade follows a cluster whose version is older than this build's, and raises it when every member is ready.
// The data directory records the version, and the proposer stamps entries with what it finds there.
type upgrade struct {
	dir    Dir
	logger *slog.Logger
	// outdated names the members that still hold the version down.
	outdated atomic.Pointer[[]string]
}

// run returns when the cluster has the newest version, or ctx ends.
func (u *upgrade) run(ctx context.Context, module *consensus.Module, name func(consensus.MemberStatus) string) {
	for u.dir.Version() < entry.Newest && ctx.Err() == nil {
		changed := module.View().Changed
		outdated, err := module.Outdated(ctx, entry.Newest, u.dir.RaiseVersion)
		if err != nil {
			u.logger.Debug("could not raise the cluster's version yet", "error", err)
		}
		var names []string
		for _, member := range outdated {
			names = append(names, name(member))
		}
		u.outdated.Store(&names)
		pause.Until(ctx, changed, upgradePollInterval)
	}
}

// versions never waits.
func (a *Admin) versions() commands.Versions {
	unknown := a.cluster.Load() == nil // First, since finding the cluster records its version.
	versions := commands.Versions{Cluster: a.config.Dir.Version(), Unknown: unknown}
	if names := a.upgrade.outdated.Load(); names != nil && versions.Cluster < entry.Newest {
		versions.Outdated = *names
	}
	return versions
}
