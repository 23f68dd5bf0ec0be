package lua

func tableLibrary() *Table {
	return Library(map[string]Native{
		"insert": insert, "remove": remove, "concat": join, "sort": sortTable, "maxn": largestIndex,
		"getn": func(t *Thread, a Args) { t.Push(Number(a.table(0).Len())) },
	}, nil)
}

func insert(t *Thread, a Args) {
	table := a.table(0)
	at := table.Len() + 1
	if a.Len() == 3 {
		at = a.Int(1)
	} else if a.Len() != 2 {
		t.Fail("wrong number of arguments to 'insert'")
	}
	for i := table.Len(); i >= at; i-- {
		t.move(table, i, i+1)
	}
	t.Set(table, Number(at), a.Values()[a.Len()-1])
}

func (t *Thread) move(table *Table, from, to int) {
	t.Spend(1)
	if min(from, to) >= 1 && max(from, to) < table.Len() {
		table.array[to-1] = table.array[from-1]
	} else {
		t.Set(table, Number(to), t.Get(table, Number(from)))
	}
}

func remove(t *Thread, a Args) {
	table := a.table(0)
	last := table.Len()
	if at := a.IntOr(1, last); at >= 1 && at <= last {
		t.Push(table.array[at-1])
		t.Scan((last - at) * valueBytes / 2)
		copy(table.array[at-1:], table.array[at:])
		t.Set(table, Number(last), nil)
	}
}

func join(t *Thread, a Args) {
	table, separator, result := a.table(0), a.textOr(1, ""), Builder{Thread: t}
	for i, last := a.IntOr(2, 1), a.IntOr(3, table.Len()); i <= last; i++ {
		item := t.Get(table, Number(i))
		text, ok := t.ToString(item)
		if !ok {
			t.Fail("invalid value (" + TypeName(item) + ") at index " + t.Describe(Number(i)) + " in table for 'concat'")
		}
		if result.Add(text); i < last {
			result.Add(separator)
		}
	}
	t.Push(result.Value())
}

func largestIndex(t *Thread, a Args) {
	table, largest := a.table(0), Number(0)
	for key, _ := t.Next(table, nil); key != nil; key, _ = t.Next(table, key) {
		if n, ok := key.(Number); ok {
			largest = max(largest, n)
		}
	}
	t.Push(largest)
}

func sortTable(t *Thread, a Args) {
	table, order := a.table(0), a.At(1)
	_, isFunction := order.(*Function)
	a.expect(isFunction || order == nil, 1, "function")
	t.Allocate(table.Len() * valueBytes)
	items := append([]Value(nil), table.array...)
	spare := make([]Value, len(items))
	t.Hold(&Table{array: items}, &Table{array: spare}) // The comparator may empty the table.
	mergeSort(items, spare, func(x, y Value) bool {
		t.visit(&table.object, len(items)*valueBytes, farOverhead/4)
		if t.Spend(2); isFunction {
			return Truthy(t.Call(order, x, y))
		}
		return t.less(x, y, false)
	})
	for i, item := range items {
		t.Set(table, Number(i+1), item)
	}
}

// mergeSort is our own because a script sees each comparison, and Go's sorts may change between releases.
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
