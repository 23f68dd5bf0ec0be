package lua

// The sorts are our own because a script sees each comparison, and Go's may change between releases.

// sorter compares the items of a table.
type sorter struct {
	t     *Thread
	table *Table
	order Value
	count int
}

func newSorter(t *Thread, a Args) sorter {
	s := sorter{t: t, table: a.table(0), order: a.At(1)}
	if s.count = t.tableLength(s.table); s.order != nil {
		a.callback(1)
	}
	return s
}

func (s *sorter) less(x, y Value) bool {
	s.t.visit(&s.table.object, s.count*valueBytes, farOverhead/4)
	if s.t.Spend(2); s.order != nil {
		return Truthy(s.t.Call(s.order, x, y))
	}
	return s.t.less(x, y, false)
}

func sortStably(t *Thread, a Args) {
	s := newSorter(t, a)
	t.Allocate(s.count * valueBytes)
	items := append([]Value(nil), s.table.array...)
	spare := make([]Value, len(items))
	t.Hold(&Table{array: items}, &Table{array: spare}) // The comparator may empty the table.
	mergeSort(items, spare, s.less)
	for i, item := range items {
		t.Set(s.table, Number(i+1), item)
	}
}

func mergeSort(items, spare []Value, less func(x, y Value) bool) {
	if len(items) < 2 {
		return
	}
	half := len(items) / 2
	mergeSort(items[:half], spare, less)
	mergeSort(items[half:], spare, less)
	left, right := spare[:copy(spare, items[:half])], items[half:]
	for i := 0; len(left) > 0; i++ {
		if len(right) > 0 && less(right[0], left[0]) {
			items[i], right = right[0], right[1:]
		} else {
			items[i], left = left[0], left[1:]
		}
	}
}

// sortInPlace makes the comparisons that Lua makes, so that equal items end in the same order.
func sortInPlace(t *Thread, a Args) {
	s := newSorter(t, a)
	s.quicksort(1, s.count)
}

func (s *sorter) at(i int) Value {
	if i >= 1 && i <= len(s.table.array) {
		return s.table.array[i-1]
	}
	return s.t.Get(s.table, Number(i))
}

func (s *sorter) swap(i, j int) {
	x, y := s.at(i), s.at(j)
	if s.t.Spend(1); min(i, j) >= 1 && max(i, j) <= len(s.table.array) {
		s.table.array[i-1], s.table.array[j-1] = y, x
		return
	}
	s.t.Set(s.table, Number(i), y)
	s.t.Set(s.table, Number(j), x)
}

// arrange puts two items in order, and reports whether they were not.
func (s *sorter) arrange(i, j int) bool {
	reversed := s.less(s.at(j), s.at(i))
	if reversed {
		s.swap(i, j)
	}
	return reversed
}

// quicksort recurses only into the smaller part, which bounds its depth.
func (s *sorter) quicksort(first, last int) {
	for first < last {
		if s.arrange(first, last); last-first == 1 {
			return
		}
		middle := (first + last) / 2
		if !s.arrange(first, middle) {
			s.arrange(middle, last)
		}
		if last-first == 2 {
			return
		}
		if split := s.partition(first, middle, last); split-first < last-split {
			s.descend(first, split-1)
			first = split + 1
		} else {
			s.descend(split+1, last)
			last = split - 1
		}
	}
}

// descend counts the stack, since a comparator may sort too.
func (s *sorter) descend(first, last int) {
	s.t.Enter()
	s.quicksort(first, last)
	s.t.Leave()
}

// partition divides the items around the middle one, and returns where that ends up.
func (s *sorter) partition(first, middle, last int) int {
	const invalid = "invalid order function for sorting"
	pivot := s.at(middle)
	s.swap(middle, last-1)
	for i, j := first+1, last-2; ; i, j = i+1, j-1 {
		for ; s.less(s.at(i), pivot); i++ {
			if i > last {
				s.t.Fail(invalid)
			}
		}
		for ; s.less(pivot, s.at(j)); j-- {
			if j < first {
				s.t.Fail(invalid)
			}
		}
		if j < i {
			s.swap(last-1, i)
			return i
		}
		s.swap(i, j)
	}
}
