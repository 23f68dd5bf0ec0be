package chaos

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"raftlist/cmd/internal/chaos/prose"
	"raftlist/cmd/internal/chaos/report"
	"raftlist/cmd/internal/respclient"
)

// upgrade is a cluster's way from one binary to another, and what was found on it.
type upgrade struct {
	oldBinary, newBinary string
	putBack              node

	oldVersion, newVersion int
	timely, alike          report.Check
	comparisons            int
}

func newUpgrade(oldBinary, newBinary string) *upgrade {
	return &upgrade{
		oldBinary: oldBinary, newBinary: newBinary,
		timely: report.Check{Name: "the version rises with the last member"},
		alike:  report.Check{Name: "old and new nodes hold the same state"},
	}
}

// versions is what one node says.
type versions struct {
	cluster, supported int
	toUpgrade          []string
}

func askVersions(ctx context.Context, n node) (versions, error) {
	fields, err := respclient.Info(ctx, n.Addr, "server")
	if err != nil {
		return versions{}, err
	}
	// The first release has none of these fields.
	v := versions{toUpgrade: strings.FieldsFunc(fields["raftlist_to_upgrade"], func(r rune) bool { return r == ',' })}
	if v.cluster, err = strconv.Atoi(cmp.Or(fields["raftlist_cluster_version"], "1")); err == nil {
		v.supported, err = strconv.Atoi(cmp.Or(fields["raftlist_supported_version"], "1"))
	}
	return v, err
}

// inspect looks at the whole cluster, before each step. It reports whether going on makes sense.
func (u *upgrade) inspect(ctx context.Context, t *trial) bool {
	old := t.running(u.oldBinary)
	if len(old) == 0 {
		u.awaitNewVersion(ctx, t.Nodes)
		return u.timely.Outcome() == report.Passed
	}
	u.expectOldVersion(ctx, t.Nodes)
	if upgraded := t.running(u.newBinary); len(upgraded) > 0 {
		u.expectToUpgrade(ctx, upgraded[0], old...)
		// A snapshot from the leader would overwrite a difference before the end.
		t.whileIdle(func() {
			digests := t.checkDigests(ctx)
			u.alike.Violations = append(u.alike.Violations, digests.Violations...)
			u.alike.Doubt = cmp.Or(u.alike.Doubt, digests.Doubt)
		})
		u.comparisons++
		u.alike.Detail = fmt.Sprintf("digests compared %s while both binaries ran", prose.Counted(u.comparisons, "time"))
	}
	return u.timely.Outcome() == report.Passed && u.alike.Outcome() == report.Passed
}

// expectOldVersion asks the nodes that run.
func (u *upgrade) expectOldVersion(ctx context.Context, nodes []node) {
	for _, n := range nodes {
		if !n.Running() {
			continue
		}
		v, err := askVersions(ctx, n)
		if err != nil {
			u.timely.Doubt = fmt.Sprintf("%s did not tell its version: %v", n.Name, err)
			continue
		}
		u.oldVersion, u.newVersion = cmp.Or(u.oldVersion, v.cluster), max(u.newVersion, v.supported)
		if v.cluster != u.oldVersion {
			u.timely.Violations = append(u.timely.Violations,
				fmt.Sprintf("%s says that the cluster has version %d, while a member supports only %d", n.Name, v.cluster, u.oldVersion))
		}
		if n.Binary == u.newBinary && v.supported <= u.oldVersion {
			u.timely.Doubt = fmt.Sprintf("both binaries support only version %d, so there is nothing to upgrade to", v.supported)
		}
	}
}

// expectToUpgrade waits for a new node to name the old ones.
func (u *upgrade) expectToUpgrade(ctx context.Context, asked node, old ...node) {
	u.await(ctx, asked, fmt.Sprint("name ", names(old), " as still to upgrade"), func(v versions) bool {
		// A node knows only the address of a member that has been down since its own start.
		return len(v.toUpgrade) == len(old) && !slices.ContainsFunc(old, func(n node) bool {
			return !slices.Contains(v.toUpgrade, n.Name) && !slices.Contains(v.toUpgrade, n.PeerAdvertise)
		})
	})
}

func (u *upgrade) awaitNewVersion(ctx context.Context, nodes []node) {
	for _, n := range nodes {
		u.await(ctx, n, fmt.Sprint("come to version ", u.newVersion), func(v versions) bool {
			return v.cluster == u.newVersion && len(v.toUpgrade) == 0
		})
	}
	u.timely.Detail = fmt.Sprintf("%d while a member was old or put back, running or not, and then %d", u.oldVersion, u.newVersion)
}

// await does not wait once the check has its verdict.
func (u *upgrade) await(ctx context.Context, n node, what string, reached func(versions) bool) {
	if u.timely.Outcome() != report.Passed {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, recoveryLimit)
	defer cancel()
	var last versions
	err := poll(ctx, func() bool {
		v, err := askVersions(ctx, n)
		if err == nil {
			last = v
		}
		return err == nil && reached(v)
	})
	if err != nil {
		u.timely.Violations = append(u.timely.Violations, fmt.Sprintf("%s did not %s (%v); it has version %d, and waits for %q", n.Name, what, err, last.cluster, last.toUpgrade))
	}
}
