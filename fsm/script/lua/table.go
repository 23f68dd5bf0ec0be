package lua

import (
	"maps"
	"slices"
)

// Table is a Lua table. It is traversed from index 1 up, then in order of insertion.
type Table struct {
	// array may hold nils, but does not end with one.
	array []Value
	// fields keeps those set to nil, so that a traversal can go on from them.
	fields   []field
	places   map[Value]int
	meta     *Table
	readOnly bool
}

type field struct{ key, value Value }

// NewTable returns a table that takes over items as its elements 1, 2 and so on.
func (t *Thread) NewTable(items ...Value) *Table {
	t.Allocate(tableBytes + len(items)*valueBytes)
	table := &Table{array: items}
	t.trim(table)
	return table
}

// Library returns a table that no script can change, so that all scripts may share it.
func Library(functions map[string]Native, constants map[string]Value) *Table {
	all := map[string]Value{}
	maps.Copy(all, constants)
	for name, native := range functions {
		all[name] = &Function{name: name, native: native}
	}
	table := &Table{readOnly: true}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		table.add(String(name), all[name])
	}
	return table
}

// Len is the # operator.
func (table *Table) Len() int { return len(table.array) }

func (table *Table) add(key, value Value) {
	if table.places == nil {
		table.places = map[Value]int{}
	}
	table.places[key] = len(table.fields)
	table.fields = append(table.fields, field{key, value})
}

// position returns the index that a key would have in the array, or -1.
func position(key Value) int {
	if n, ok := key.(Number); ok && n >= 1 && n < 1<<31 && Number(int(n)) == n {
		return int(n) - 1
	}
	return -1
}

func (t *Thread) findField(table *Table, key Value) (place int, found bool) {
	if text, ok := key.(String); ok {
		t.Scan(len(text))
	}
	t.Spend(2)
	place, found = table.places[key]
	return place, found
}

// Get reads a table without regard to its metatable.
func (t *Thread) Get(table *Table, key Value) Value {
	if i := position(key); i >= 0 && i < len(table.array) {
		return table.array[i]
	}
	if place, found := t.findField(table, key); found {
		return table.fields[place].value
	}
	return nil
}

const errReadOnly = "Attempt to modify a readonly table"

func (t *Thread) checkWritable(table *Table) {
	if table.readOnly {
		t.Raise(String(errReadOnly))
	}
}

// Set writes to a table without regard to its metatable.
func (t *Thread) Set(table *Table, key, value Value) {
	t.checkWritable(table)
	switch i := position(key); {
	case i >= 0 && i < len(table.array):
		table.array[i] = value
		t.trim(table)
	case i == len(table.array) && value != nil:
		t.extend(table, value)
	default:
		t.setField(table, key, value)
	}
}

func (t *Thread) trim(table *Table) {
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
	if len(table.places) == 0 {
		return nil
	}
	if place, found := t.findField(table, Number(index)); found {
		value, table.fields[place].value = table.fields[place].value, nil
		delete(table.places, Number(index))
	}
	return value
}

func (t *Thread) setField(table *Table, key, value Value) {
	if n, isNumber := key.(Number); key == nil {
		t.Fail("table index is nil")
	} else if isNumber && n != n {
		t.Fail("table index is NaN")
	}
	if place, found := t.findField(table, key); found {
		table.fields[place].value = value
	} else if value != nil {
		if table.places == nil {
			t.Allocate(2 * fieldBytes)
		}
		t.Spend(fieldSteps)
		t.Allocate(fieldBytes)
		table.add(key, value)
	}
}

// Next returns the pair after a key, or the first if key is nil. At the end it returns nils.
func (t *Thread) Next(table *Table, key Value) (next, value Value) {
	from, i := 0, position(key)
	if key != nil && (i < 0 || i >= len(table.array)) {
		// An index past the array is a field, or else was cut off it during this traversal.
		if place, found := t.findField(table, key); found {
			from = place + 1
		} else if i < 0 {
			t.Fail("invalid key to 'next'")
		}
		i = len(table.array)
	}
	for i++; i < len(table.array); i++ {
		if t.Spend(1); table.array[i] != nil {
			return Number(i + 1), table.array[i]
		}
	}
	for _, each := range table.fields[from:] {
		if t.Spend(1); each.value != nil {
			return each.key, each.value
		}
	}
	return nil, nil
}
