package chaos

import (
	"context"
	"slices"
	"sync"
	"time"

	"raftlist/cmd/internal/chaos/report"
)

// watchLeaders asks each node about itself until ctx ends, so it can miss a very short-lived leader.
func watchLeaders(ctx context.Context, nodes []node, start time.Time) (leaders []report.Leadership) {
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
				if i := slices.IndexFunc(leaders, func(r report.Leadership) bool { return r.Node == n.Name && r.Term == status.Term }); i >= 0 {
					leaders[i].End = now
				} else {
					leaders = append(leaders, report.Leadership{Node: n.Name, Term: status.Term, Start: now, End: now})
				}
				return false
			})
		})
	}
	watching.Wait()
	return leaders
}
