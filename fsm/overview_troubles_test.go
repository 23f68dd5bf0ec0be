package fsm

import (
	"fmt"
	"slices"
	"testing"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/queue"
)

func TestOldTroublesDoNotHideANewOne(t *testing.T) {
	const limit = 3
	m, survey := machineWithLists(limit), new(Survey)
	deadLetters := func(name string, count int64) {
		m.queues.edit(keyspace.Key{DB: m.Queues(1)[0].DB, Name: name}, 0, func(q *queue.Queue) { q.Totals.DeadLettered += count })
	}
	troubled := func() (names []string) {
		survey.Step(m, limit)
		for _, q := range survey.Troubled(m) {
			names = append(names, q.Name)
		}
		return names
	}
	deadLetters("sound", 0)
	deadLetters("list0", 1)
	if got := troubled(); got != nil {
		t.Errorf("beside the deepest, %q are troubled", got)
	}
	for n := range 3 * limit {
		deadLetters(fmt.Sprint("old", n), 1000)
	}
	troubled()
	for _, name := range []string{"new", "old0", "old1", "old2", "old3", "old3", "new"} {
		deadLetters(name, 1)
		got := troubled()
		if len(got) != limit || got[0] != name || slices.Contains(got[1:], name) {
			t.Errorf("after a dead letter of %s, %q are troubled", name, got)
		}
		if again := troubled(); !slices.Equal(again, got) {
			t.Errorf("with no change, %q became %q", got, again)
		}
	}
}
