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
	fields []field
	// places is the index of fields. A few are found faster without one.
	places map[Value]int
	meta   *Table
	object
	// spare is how much longer the array has been.
	spare uint32
}

const unindexedFields = 8

// A field that was moved into the array has no key.
type field struct{ key, value Value }

// NewTable returns a table that takes over items as its elements 1, 2 and so on.
func (t *Thread) NewTable(items ...Value) *Table {
	t.Allocate(tableBytes + len(items)*valueBytes)
	table := &Table{array: items, fetchedAt: t.now()}
	t.trim(table)
	return table
}

// Library returns a table that no script can change, so that all scripts may share it.
func Library(functions map[string]Native, constants map[string]Value) *Table {
	all := map[string]Value{}
	maps.Copy(all, constants)
	for name, native := range functions {
		all[name] = sharedFunction(name, native)
	}
	table := &Table{shared: true}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		table.add(String(name), all[name])
	}
	return table
}

func sharedFunction(name string, native Native) *Function {
	return &Function{shared: true, name: name, native: native}
}

// Len is the # operator.
func (table *Table) Len() int { return len(table.array) }

func (table *Table) add(key, value Value) {
	table.fields = append(table.fields, field{key, value})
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
	if table.places != nil {
		t.visit(&table.object, table.size(), 2*farOverhead)
		place, found = table.places[key]
		return place, found
	}
	t.visit(&table.object, table.size(), farOverhead)
	if text, ok := key.(String); ok { // Comparing interfaces is several times slower.
		place = slices.IndexFunc(table.fields, func(f field) bool { other, ok := f.key.(String); return ok && other == text })
	} else {
		place = slices.IndexFunc(table.fields, func(f field) bool { return f.key == key && key != nil })
	}
	return place, place >= 0
}

// Get reads a table without regard to its metatable.
func (t *Thread) Get(table *Table, key Value) Value {
	if i := position(key); i >= 0 && i < len(table.array) {
		t.visitItem(table, i)
		return table.array[i]
	}
	if place, found := t.findField(table, key); found {
		return table.fields[place].value
	}
	return nil
}

const errReadOnly = "Attempt to modify a readonly table"

func (t *Thread) checkWritable(table *Table) {
	if table.shared {
		t.Raise(String(errReadOnly))
	}
}

// Set writes to a table without regard to its metatable.
func (t *Thread) Set(table *Table, key, value Value) {
	t.checkWritable(table)
	switch i := position(key); {
	case i >= 0 && i < len(table.array):
		t.visitItem(table, i)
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
		table.spare++
	}
}

// extend appends to the array, and moves into it the fields that now continue it.
func (t *Thread) extend(table *Table, value Value) {
	t.takeField(table, len(table.array)+1)
	for ; value != nil; value = t.takeField(table, len(table.array)+1) {
		t.Allocate(2 * valueBytes)
		table.array = append(table.array, value)
		table.spare = max(table.spare, 1) - 1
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
	if n, isNumber := key.(Number); key == nil {
		t.Fail("table index is nil")
	} else if isNumber && n != n {
		t.Fail("table index is NaN")
	}
	if place, found := t.findField(table, key); found {
		table.fields[place].value = value
	} else if value != nil {
		t.sweep(table)
		t.allocateField(len(table.fields))
		table.add(key, value)
	}
}

// allocateField counts a field that joins a number of others.
func (t *Thread) allocateField(others int) {
	if others < t.rules.SmallTable {
		t.Allocate(smallFieldBytes)
		return
	}
	if others == t.rules.SmallTable {
		t.Allocate((2 + others) * fieldBytes)
	}
	t.Spend(fieldOperations)
	t.Allocate(fieldBytes)
}

// sweep drops the fields that are nil, if most are, each time their number has doubled.
// It comes before a new field, since Lua lets no traversal go on after one.
func (t *Thread) sweep(table *Table) {
	count := len(table.fields)
	if !t.rules.FreesGarbage || count < 2*unindexedFields || count&(count-1) != 0 {
		return
	}
	t.Spend(count)
	live := 0
	for _, each := range table.fields {
		if each.value != nil {
			live++
		}
	}
	if live > count/2 {
		return
	}
	t.Spend(live * fieldOperations)
	old := table.fields
	table.fields, table.places = nil, nil
	for _, each := range old {
		if each.value != nil {
			table.add(each.key, each.value)
		}
	}
}

// Next returns the pair after a key, or the first if key is nil. At the end it returns nils.
func (t *Thread) Next(table *Table, key Value) (next, value Value) {
	from, i := 0, position(key)
	t.visitItem(table, i)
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
