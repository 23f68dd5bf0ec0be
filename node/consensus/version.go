package consensus

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/raft"

	"raftlist/fsm/entry"
)

// startingVersion is that of the cluster which the reports show, or else the newest that all its founders support.
func startingVersion(reports []report) entry.Version {
	version := entry.Newest
	for _, r := range reports {
		if r.err == nil && r.Cluster != 0 {
			return r.Version
		}
		version = min(version, r.Supports)
	}
	return version
}

// Outdated returns the members that have not just now shown that they support a version. What one said
// earlier does not count, since it may have been put back. If there are none and this node leads, it calls
// adopt, during which the membership cannot change.
func (m *Module) Outdated(ctx context.Context, version entry.Version, adopt func(entry.Version) error) ([]MemberStatus, error) {
	before, members := m.View(), m.Raft.GetConfiguration().Configuration().Servers
	outdated := slices.DeleteFunc(m.Members(ctx), func(seat MemberStatus) bool { return seat.Supports >= version })
	if len(outdated) > 0 || !before.Leading {
		return outdated, nil
	}
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	if m.admissions.busy.Acquire(ctx, 1) != nil {
		return nil, errBusy
	}
	defer m.admissions.busy.Release(1)
	// A deposed leader may not know all the members.
	if err := await(ctx, func() raft.Future { return m.Raft.Barrier(changeTimeout) }); err != nil {
		return nil, err
	}
	if m.View().Term != before.Term || !slices.Equal(members, m.Raft.GetConfiguration().Configuration().Servers) {
		return nil, errors.New("the leadership or membership has just changed")
	}
	return nil, adopt(version)
}
