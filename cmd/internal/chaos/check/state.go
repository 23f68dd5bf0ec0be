package check

import (
	"maps"
	"slices"
)

// End is an end of a list.
type End string

// The ends of a list.
const (
	Left  End = "LEFT"
	Right End = "RIGHT"
)

// data is the model's keyspace. Its slices and inner maps are shared between copies, and never changed in place.
type data struct {
	lists    map[string][]string
	counters map[string]int
	// members has the values of a hash's fields, the scores of a sorted set, and zeros for a set.
	members map[string]map[string]int
	cached  map[string]bool // scripts
	streams map[string]streamState
	queues  map[string]queueState
}

func newData() data {
	return data{lists: map[string][]string{}, counters: map[string]int{}, members: map[string]map[string]int{}, cached: map[string]bool{},
		streams: map[string]streamState{}, queues: map[string]queueState{}}
}

func (d data) clone() data {
	return data{lists: maps.Clone(d.lists), counters: maps.Clone(d.counters), members: maps.Clone(d.members), cached: maps.Clone(d.cached),
		streams: maps.Clone(d.streams), queues: maps.Clone(d.queues)}
}

func (d data) put(key, member string, value int) (added bool) {
	before, after := d.members[key], map[string]int{}
	maps.Copy(after, before)
	after[member], d.members[key] = value, after
	return len(after) > len(before)
}

func (d data) remove(key, member string) (removed bool) {
	before, after := d.members[key], maps.Clone(d.members[key])
	delete(after, member)
	if d.members[key] = after; len(after) == 0 {
		delete(d.members, key)
	}
	return len(after) < len(before)
}

func (d data) push(key string, end End, id string) {
	d.editQueue(key, func(s *queueState) { s.pushed++ })
	if end == Left {
		d.lists[key] = slices.Concat([]string{id}, d.lists[key])
	} else {
		d.lists[key] = slices.Concat(d.lists[key], []string{id})
	}
}

func (d data) pop(key string, end End) (id string, found bool) {
	list := d.lists[key]
	switch {
	case len(list) == 0, d.queues[key].paused:
		return "", false
	case end == Left:
		id, d.lists[key] = list[0], list[1:]
	default:
		id, d.lists[key] = list[len(list)-1], list[:len(list)-1]
	}
	d.editQueue(key, func(s *queueState) { s.popped++ })
	if len(list) == 1 {
		delete(d.lists, key)
	}
	return id, true
}
