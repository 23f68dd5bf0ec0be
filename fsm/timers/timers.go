// Package timers orders deadlines. It reads no clock.
package timers

import (
	"math"

	"github.com/tidwall/btree"
)

// Never is later than every deadline.
const Never = math.MaxInt64

type timer[Subject comparable] struct {
	due     int64
	subject Subject
}

// Set holds deadlines in milliseconds, each with the subject that it concerns.
type Set[Subject comparable] struct {
	tree *btree.BTreeG[timer[Subject]]
}

// New returns an empty set in which less breaks ties, so that all nodes fire timers in one order.
func New[Subject comparable](less func(a, b Subject) bool) Set[Subject] {
	return Set[Subject]{btree.NewBTreeGOptions(func(a, b timer[Subject]) bool {
		return a.due < b.due || a.due == b.due && less(a.subject, b.subject)
	}, btree.Options{NoLocks: true})}
}

// Clone returns a copy, in constant time.
func (s Set[Subject]) Clone() Set[Subject] { return Set[Subject]{s.tree.Copy()} }

// Add sets a timer. One later than all others, as most are, needs no search.
func (s Set[Subject]) Add(due int64, subject Subject) { s.tree.Load(timer[Subject]{due, subject}) }

// Remove clears a timer, and reports whether it was set. The earliest needs no search.
func (s Set[Subject]) Remove(due int64, subject Subject) (found bool) {
	cleared := timer[Subject]{due, subject}
	if first, _ := s.tree.Min(); first == cleared {
		_, found = s.tree.PopMin()
	} else {
		_, found = s.tree.Delete(cleared)
	}
	return found
}

// Len is the number of timers.
func (s Set[Subject]) Len() int { return s.tree.Len() }

// Next returns the earliest timer, or Never.
func (s Set[Subject]) Next() (due int64, subject Subject) {
	first, found := s.tree.Min()
	if !found {
		return Never, subject
	}
	return first.due, first.subject
}

// At returns the subject of the timer at an index below Len, the earliest first, in logarithmic time.
func (s Set[Subject]) At(index int) Subject {
	found, _ := s.tree.GetAt(index)
	return found.subject
}
