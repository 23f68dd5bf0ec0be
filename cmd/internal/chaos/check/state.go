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

// data is the model's keyspace. Its slices are shared between copies, and never changed in place.
type data struct {
	lists    map[string][]string
	counters map[string]int
}

func newData() data { return data{lists: map[string][]string{}, counters: map[string]int{}} }

func (d data) clone() data { return data{lists: maps.Clone(d.lists), counters: maps.Clone(d.counters)} }

func (d data) push(key string, end End, id string) {
	if end == Left {
		d.lists[key] = slices.Concat([]string{id}, d.lists[key])
	} else {
		d.lists[key] = slices.Concat(d.lists[key], []string{id})
	}
}

func (d data) pop(key string, end End) (id string, found bool) {
	list := d.lists[key]
	switch {
	case len(list) == 0:
		return "", false
	case end == Left:
		id, d.lists[key] = list[0], list[1:]
	default:
		id, d.lists[key] = list[len(list)-1], list[:len(list)-1]
	}
	if len(list) == 1 {
		delete(d.lists, key)
	}
	return id, true
}
