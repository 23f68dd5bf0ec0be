package check

import (
	"testing"
	"time"
)

func TestHistoriesOfQueues(t *testing.T) {
	q := Queue{"q"}
	rows := func(ids ...string) (shown reply) {
		for _, id := range ids {
			shown.Items = append(shown.Items, array(bulk("handle-"+id), bulk(id), integer(1234)))
		}
		return array(shown.Items...)
	}
	info := func(ready, leased, delayed, pushed, popped, paused int) reply {
		return array(bulk("ready"), integer(ready), bulk("leased"), integer(leased), bulk("delayed"), integer(delayed), bulk("oldest-ms"), integer(77),
			bulk("total-pushed"), integer(pushed), bulk("total-popped"), integer(popped), bulk("paused"), integer(paused))
	}
	var (
		yes, no           = integer(1), integer(0)
		ready             = says(Push("q", Right, "r"), yes)
		late              = says(q.PushDelayed(Left, "late", 2*time.Hour), yes)
		soon              = says(q.PushAt(Right, "soon", time.Now(), time.Hour), yes)
		cancel, promote   = q.Cancel("handle-late", "late"), q.Promote("handle-late", "late")
		paused, resumed   = says(q.Pause(), yes), says(q.Resume(), yes)
		pop, wait, take   = Pop("q", Left), BlockingPop("q", Left, "1"), q.Take(time.Hour)
		leased, notLeased = array(array(array(bulk("q"), bulk("receipt"), bulk("r"), yes))), array(array())
	)
	expectEndings(t, map[string]ending{
		"delayed element lost":        {History{late}, q.Delayed(), rows("late"), rows()},
		"delayed out of order":        {History{late, soon}, q.Delayed(), rows("soon", "late"), rows("late", "soon")},
		"delayed element popped":      {History{soon}, pop, null(), bulk("soon")},
		"overdue element delayed":     {History{says(q.PushOverdue(Right, "x"), yes)}, pop, bulk("x"), null()},
		"cancelled element stays":     {History{late, says(cancel, yes)}, q.Delayed(), rows(), rows("late")},
		"another element cancelled":   {History{late, soon, says(cancel, yes)}, q.Delayed(), rows("soon"), rows("late")},
		"cancelled and promoted":      {History{late, says(cancel, yes)}, promote, no, yes},
		"promoted and cancelled":      {History{late, says(promote, yes)}, cancel, no, yes},
		"promoted to the wrong end":   {History{late, ready, says(promote, yes)}, Range("q"), list("late", "r"), list("r", "late")},
		"unknown promotion lost it":   {History{late, unanswered(promote), says(q.Delayed(), rows())}, Range("q"), list("late"), list()},
		"pop from a paused list":      {History{ready, paused}, pop, null(), bulk("r")},
		"waiter served while paused":  {History{paused, ready}, wait, null(), list("q", "r")},
		"move from a paused list":     {History{ready, paused}, Move("q", "other", Left, Left), null(), bulk("r")},
		"take from a paused list":     {History{ready, paused}, take, notLeased, leased},
		"pause hides the list":        {History{ready, paused}, Range("q"), list("r"), list()},
		"pause forgotten":             {History{paused}, q.Pause(), no, yes},
		"resumption forgotten":        {History{ready, paused, resumed}, take, leased, notLeased},
		"policy outlives its removal": {History{ready, paused, says(q.DropPolicy(), yes)}, pop, bulk("r"), null()},
		"delay counted as a push":     {History{late, paused}, q.Info(), info(0, 0, 1, 0, 0, 1), info(0, 0, 1, 1, 0, 1)},
		"promotion not counted":       {History{late, says(promote, yes)}, q.Info(), info(1, 0, 0, 1, 0, 0), info(1, 0, 0, 0, 0, 0)},
		"totals lost with the list":   {History{ready, says(take, leased)}, q.Info(), info(0, 1, 0, 1, 1, 0), info(0, 1, 0, 0, 0, 0)},
		"put-back counted twice":      {History{ready, unanswered(pop)}, q.Info(), info(1, 0, 0, 2, 1, 0), info(1, 0, 0, 3, 2, 0)},
		"field missing":               {nil, q.Info(), info(0, 0, 0, 0, 0, 0), array(bulk("ready"), no)},
	})

	if next := q.Steer(3, q.Cancel).FollowUp(rows("soon", "late")); len(next) != 1 || next[0].String() != cancel.String() {
		t.Errorf("steering led to %v", next)
	}
	left := func(ids ...string) Call { return says(Transaction(q.Delayed()), array(rows(ids...))) }
	for violations, histories := range [][]History{
		{{late, left("late")}, {late, says(cancel, yes), left()}, {late, unanswered(cancel), left()}},
		{{late, left()}, {late, says(cancel, no), left()}, {late, says(cancel, yes), left("late")}},
	} {
		for _, h := range histories {
			if got := h.Account().Violations; len(got) != violations {
				t.Errorf("%v: got %q", h, got)
			}
		}
	}
}
