package chaos

import (
	"context"

	"raftlist/cmd/internal/chaos/report"
	"raftlist/cmd/internal/chaos/workload"
)

func (t *trial) ballast() workload.Ballast {
	return workload.Ballast{Bytes: t.BallastBytes, Seed: t.result.Seed}
}

func (t *trial) loadBallast(ctx context.Context, addrs []string) error {
	ctx, cancel := t.withLimit(ctx, checkLimit)
	defer cancel()
	return t.ballast().Load(ctx, addrs)
}

func (t *trial) checkBallast(ctx context.Context, addrs []string) report.Check {
	ctx, cancel := t.withLimit(ctx, checkLimit)
	defer cancel()
	return reported(t.ballast().Check(ctx, addrs))
}

func reported(found workload.Check, doubt error) report.Check {
	check := report.Check{Name: found.Name, Detail: found.Detail, Violations: found.Violations}
	if doubt != nil {
		check.Doubt = doubt.Error()
	}
	return check
}
