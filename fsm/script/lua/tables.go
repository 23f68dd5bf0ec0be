package lua

func tableLibrary() *Table {
	return Library(map[string]Native{
		"insert": insert, "remove": remove, "concat": join, "sort": sortStably, "maxn": largestIndex,
		"getn": func(t *Thread, a Args) { t.Push(Number(t.tableLength(a.table(0)))) },
	}, nil)
}

func insert(t *Thread, a Args) {
	table := a.table(0)
	last := t.tableLength(table)
	at := last + 1
	if a.Len() == 3 {
		at = a.Int(1)
	} else if a.Len() != 2 {
		t.Fail("wrong number of arguments to 'insert'")
	}
	for i := last; i >= at; i-- {
		t.move(table, i, i+1)
	}
	t.Set(table, Number(at).Value(), a.Values()[a.Len()-1])
}

func (t *Thread) move(table *Table, from, to int) {
	t.Spend(1)
	if min(from, to) >= 1 && max(from, to) < len(table.array) {
		table.array[to-1] = table.array[from-1]
	} else {
		t.Set(table, Number(to), t.Get(table, Number(from)))
	}
}

func remove(t *Thread, a Args) {
	table := a.table(0)
	last := t.tableLength(table)
	at := a.IntOr(1, last)
	if at < 1 || at > last {
		return
	}
	t.Push(t.Get(table, Number(at)))
	if inArray := min(last, len(table.array)); at <= inArray {
		t.Scan((inArray - at) * valueBytes / 2)
		copy(table.array[at-1:], table.array[at:inArray])
		at = inArray
	}
	for ; at < last; at++ {
		t.move(table, at+1, at)
	}
	t.Set(table, Number(last), nil)
}

func join(t *Thread, a Args) {
	table, separator, result := a.table(0), a.textOr(1, ""), Builder{Thread: t}
	for i, last := a.IntOr(2, 1), a.IntOr(3, t.tableLength(table)); i <= last; i++ {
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
