package lua

import "slices"

// Ordered tables are the first version's, and those of libraries. One is traversed from index 1 up, then in order of insertion.
// Its array may hold nils, but does not end with one. A field that was moved into the array has no key.

func (table *Table) add(key, value Value) {
	table.fields = append(table.fields, field{key: key, value: value})
	if table.places != nil {
		table.places[key] = len(table.fields) - 1
	} else if len(table.fields) > unindexedFields {
		table.places = make(map[Value]int, len(table.fields))
		for place, each := range table.fields {
			if each.key != nil {
				table.places[each.key] = place
			}
		}
	}
}

func (table *Table) hasKeys() bool {
	if table.places != nil {
		return len(table.places) > 0
	}
	return slices.ContainsFunc(table.fields, func(f field) bool { return f.key != nil })
}

func (t *Thread) setOrdered(table *Table, key, value Value) {
	switch i := position(key); {
	case i >= 0 && i < len(table.array):
		table.array[i] = value
		table.trim()
	case i == len(table.array) && value != nil:
		t.extend(table, value)
	default:
		t.setField(table, key, value)
	}
}

func (table *Table) trim() {
	for n := len(table.array); n > 0 && table.array[n-1] == nil; n-- {
		table.array = table.array[:n-1]
	}
}

// extend appends to the array, and moves into it the fields that now continue it.
func (t *Thread) extend(table *Table, value Value) {
	t.takeField(table, len(table.array)+1)
	for ; value != nil; value = t.takeField(table, len(table.array)+1) {
		t.Allocate(2 * valueBytes)
		table.array = append(table.array, value)
	}
}

// takeField removes an index from the fields, and returns its value.
func (t *Thread) takeField(table *Table, index int) (value Value) {
	if !table.hasKeys() {
		return nil
	}
	if place, found := t.findField(table, Number(index)); found {
		value, table.fields[place] = table.fields[place].value, field{}
		delete(table.places, Number(index))
	}
	return value
}

func (t *Thread) setField(table *Table, key, value Value) {
	if t.replaceField(table, key, value) || value == nil {
		return
	}
	if len(table.fields) == 0 {
		t.Allocate(2 * fieldBytes)
	}
	t.Spend(fieldOperations)
	t.Allocate(fieldBytes)
	table.add(key, value)
}

// constructOrdered makes a table of a constructor's values, which are on the stack from a position on.
func (t *Thread) constructOrdered(keyed []bool, at int) *Table {
	// The items move down over the pairs.
	items, held := t.stack[at:at], len(t.held)
	for i, rest := 0, t.stack[at:]; len(rest) > 0; i++ {
		if i < len(keyed) && keyed[i] {
			t.Hold(rest[0], rest[1])
			rest = rest[2:]
		} else {
			items, rest = append(items, rest[0]), rest[1:]
		}
	}
	table := t.NewTable(slices.Clone(items)...)
	t.Hold(table)
	for pairs := t.held[held : len(t.held)-1]; len(pairs) > 0; pairs = pairs[2:] {
		if i := position(pairs[0]); i < 0 || i >= len(items) {
			t.Set(table, pairs[0], pairs[1])
		}
	}
	return table
}
