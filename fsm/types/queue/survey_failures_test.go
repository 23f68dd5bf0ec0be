package queue_test

import (
	"fmt"
	"slices"
	"testing"

	"raftlist/fsm/types/queue"
)

func TestOldFailuresDoNotHideANewOne(t *testing.T) {
	const limit = 3
	view, survey := rigWithLists(t, limit).m.Queues(), new(queue.Survey)
	deadLetters := view.AddDeadLetters
	failing := func() (names []string) {
		survey.Step(view, limit)
		for _, q := range survey.Failing(view) {
			names = append(names, q.Name)
		}
		return names
	}
	deadLetters("sound", 0)
	deadLetters("list0", 1)
	if got := failing(); got != nil {
		t.Errorf("beside the deepest, %q are failing", got)
	}
	for n := range 3 * limit {
		deadLetters(fmt.Sprint("old", n), 1000)
	}
	failing()
	for _, name := range []string{"new", "old0", "old1", "old2", "old3", "old3", "new"} {
		deadLetters(name, 1)
		got := failing()
		if len(got) != limit || got[0] != name || slices.Contains(got[1:], name) {
			t.Errorf("after a dead letter of %s, %q are failing", name, got)
		}
		if again := failing(); !slices.Equal(again, got) {
			t.Errorf("with no change, %q became %q", got, again)
		}
	}
}
