package workload

import (
	"context"
	"errors"
	"fmt"
	"time"

	"raftlist/cmd/internal/chaos/check"
	"raftlist/cmd/internal/chaos/prose"
)

const (
	minAnsweredCalls = 100
	// searchLimit is for one history, which as a rule takes a millisecond.
	searchLimit = 20 * time.Second
)

func judge(ctx context.Context, histories []check.History, fedLists []check.FedList) (Verdict, error) {
	order := Check{Name: "linearizable"}
	ids := Check{Name: "every id accounted for"}
	refusals := Check{Name: "CLUSTERDOWN never took effect"}
	waiters := Check{Name: "dead waiters took nothing"}
	var doubt error
	var acknowledged, lost int
	calls := map[Ending]int{}
	for _, history := range histories {
		if ctx.Err() != nil {
			doubt = errors.Join(doubt, ctx.Err())
			break
		}
		for _, call := range history[:len(history)-1] {
			calls[call.Ending]++
		}
		switch anomaly, err := history.Linearize(searchLimit); {
		case err != nil:
			doubt = errors.Join(doubt, fmt.Errorf("%s: %w", history[0], err))
		case anomaly != nil && anomaly.RefusalRan:
			refusals.Violations = append(refusals.Violations, "unless a refused call ran, "+anomaly.Excerpt)
		case anomaly != nil:
			order.Violations = append(order.Violations, anomaly.Excerpt)
		}
		account := history.Account()
		acknowledged, lost = acknowledged+account.Acknowledged, lost+account.Lost
		ids.Violations = append(ids.Violations, account.Violations...)
	}
	for _, list := range fedLists {
		if violation := list.Violation(); violation != "" {
			waiters.Violations = append(waiters.Violations, violation)
		}
	}
	order.Detail = "every call on " + prose.Counted(len(histories), "group") + " of keys was compared with a model"
	ids.Detail = prose.Counted(acknowledged, "acknowledged id")
	if lost > 0 {
		ids.Detail += ", of which " + prose.Number(lost) + " went to pops whose replies were lost"
	}
	if calls[NotRun] == 0 {
		refusals.Detail = "no call was refused"
	}
	waiters.Detail = prose.Counted(len(fedLists), "list") + " fed while a node with blocked clients was dead or frozen"
	doubt = errors.Join(doubt, requireAtLeast(minAnsweredCalls, calls[OK], "calls were answered"))
	return Verdict{Checks: []Check{order, ids, refusals, waiters}}.conclude(doubt)
}
