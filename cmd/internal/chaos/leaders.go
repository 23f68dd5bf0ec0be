package chaos

import (
	"context"
	"slices"
	"sync"
	"time"

	"raftlist/cmd/internal/chaos/report"
)

// watchLeaders asks each node about itself until ctx ends, so it can miss a very short reign.
func watchLeaders(ctx context.Context, nodes []node, start time.Time) (reigns []report.Reign) {
	var mu sync.Mutex
	var watching sync.WaitGroup
	for _, n := range nodes {
		watching.Go(func() {
			_ = poll(ctx, func() bool {
				status, err := n.Status(ctx)
				if err != nil || status.State != "leader" {
					return false
				}
				mu.Lock()
				defer mu.Unlock()
				now := time.Since(start)
				if i := slices.IndexFunc(reigns, func(r report.Reign) bool { return r.Node == n.Name && r.Term == status.Term }); i >= 0 {
					reigns[i].End = now
				} else {
					reigns = append(reigns, report.Reign{Node: n.Name, Term: status.Term, Start: now, End: now})
				}
				return false
			})
		})
	}
	watching.Wait()
	return reigns
}
