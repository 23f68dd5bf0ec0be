package queue

import (
	"fmt"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
	"raftlist/fsm/types/list/deque"
)

// These let the tests, which drive a whole machine, look inside.
const (
	MaxIdleQueues = maxIdleQueues
	SurveyKeys    = surveyKeys
)

func (v View) TiedLeases() int { return v.store.tied.len() }

func (v View) Ready(name string) int { return v.list(keyspace.Key{Name: name}).Len() }

func (v View) States() int {
	count, _ := v.store.states.Len(0)
	return count
}

func (v View) AddDeadLetters(name string, count int64) {
	v.store.edit(keyspace.Key{Name: name}, 0, func(q *queueState) { q.Totals.DeadLettered += count })
}

// Places counts each element wherever it is, and checks that reclaim deadlines match their elements.
func (v View) Places() (map[string]int, error) {
	count := map[string]int{}
	for item := range v.lists.All {
		if item.Value.Kind() != list.Kind {
			continue
		}
		for _, value := range list.Of(item).Walk(deque.Left, 0, item.Len()) {
			count[string(value)]++
		}
	}
	for item := range v.store.states.All {
		q := item.Value.(*queueState)
		for _, state := range []holdState{leased, delayed, stuck} {
			for h := range q.Holds(state) {
				count[string(h.Element)]++
			}
		}
		for h := range q.Holds(claimed) {
			if _, found := list.Of(v.lists.Stored(item.Key)).FindTag(claimTag(h.ID)); !found {
				return nil, fmt.Errorf("%s has a reclaim deadline for an element that is gone", item.Name)
			}
		}
	}
	return count, nil
}
