package chaos

import (
	"context"
	"time"

	"raftlist/cmd/internal/chaos/report"
	"raftlist/cmd/internal/chaos/workload"
)

// limitPerMB is the extra time, for each MB of ballast, of whatever may have to write or read it all.
const limitPerMB = 500 * time.Millisecond

func (t *trial) withBallastLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return withLimit(ctx, limit+time.Duration(t.BallastBytes/1e6)*limitPerMB)
}

func (t *trial) ballast() workload.Ballast {
	return workload.Ballast{Bytes: t.BallastBytes, Seed: t.result.Seed}
}

func (t *trial) loadBallast(ctx context.Context, addrs []string) error {
	ctx, cancel := t.withBallastLimit(ctx, checkLimit)
	defer cancel()
	return t.ballast().Load(ctx, addrs)
}

func (t *trial) checkBallast(ctx context.Context, addrs []string) report.Check {
	ctx, cancel := t.withBallastLimit(ctx, checkLimit)
	defer cancel()
	found, err := t.ballast().Check(ctx, addrs)
	check := report.Check{Name: found.Name, Detail: found.Detail, Violations: found.Violations}
	if err != nil {
		check.Doubt = err.Error()
	}
	return check
}
