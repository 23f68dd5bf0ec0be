package lua

import (
	"maps"
	"slices"
)

// Table is a Lua table: an array for the keys from 1 up, and fields for the others. It is either ordered or hashed.
type Table struct {
	array []Value
	// fields keeps those set to nil, so that a traversal can go on from them.
	fields []field
	// places is the index of an ordered table's fields.
	places map[Value]int
	// directory takes its place in a library.
	directory *directory
	meta      *Table
	object
	hashed bool
	// vacantBelow is a place in a hashed table's fields from which all have keys.
	vacantBelow int32
}

// Up to unindexedFields are found faster by looking at each.
const unindexedFields = 8

type field struct {
	key, value Value
	// In a hashed table or a library, next is the place of the next field in the chain plus 1, or else 0.
	hash uint32
	next int32
}

// NewTable returns a table that takes over items, as if its elements 1, 2 and so on had been set to them in turn.
func (t *Thread) NewTable(items ...Value) *Table {
	if t.rules.HashesTables {
		return t.hashedSequence(items)
	}
	t.Allocate(tableBytes + len(items)*valueBytes)
	table := &Table{array: items}
	table.trim()
	return table
}

// Library returns a table that no script can change, so that all scripts may share it.
func Library(functions map[string]Native, constants map[string]Value) *Table {
	all := map[string]Value{}
	maps.Copy(all, constants)
	for name, native := range functions {
		all[name] = sharedFunction(name, native)
	}
	table := &Table{shared: true, directory: &directory{}}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		table.addMember(name, all[name])
	}
	return table
}

// Extend returns a library with more members, which replace any of the same names.
func Extend(library *Table, functions map[string]Native, constants map[string]Value) *Table {
	all := map[string]Value{}
	for _, each := range library.fields {
		all[string(each.key.(String))] = each.value
	}
	maps.Copy(all, constants)
	return Library(functions, all)
}

func sharedFunction(name string, native Native) *Function {
	return &Function{shared: true, name: name, native: native}
}

// tableLength is the # operator.
func (t *Thread) tableLength(table *Table) int {
	if table.hashed {
		return t.border(table)
	}
	return len(table.array)
}

// position returns the index that a key would have in the array, or -1.
func position(key Value) int {
	if n, ok := key.(Number); ok && n >= 1 && n < 1<<31 && Number(int(n)) == n {
		return int(n) - 1
	}
	return -1
}

func (t *Thread) findField(table *Table, key Value) (place int, found bool) {
	text, isString := key.(String)
	if len(text) >= scannedBytes {
		t.Scan(len(text))
	}
	switch t.Spend(2); {
	case table.directory != nil && isString:
		return table.findMember(text)
	case table.directory != nil:
		return -1, false
	case table.hashed && len(table.fields) > unindexedFields:
		return t.findInChain(table, key)
	case table.places != nil:
		place, found = table.places[key]
		return place, found
	}
	t.visit(&table.object, table.size(), farOverhead)
	for place := range table.fields {
		other := table.fields[place].key
		// Comparing interfaces is several times slower than comparing strings.
		if name, ok := other.(String); ok == isString && (ok && name == text || !ok && key != nil && other == key) {
			return place, true
		}
	}
	return -1, false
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
	if !table.hashed {
		t.setOrdered(table, key, value)
	} else if i := position(key); i >= 0 && i < len(table.array) {
		t.visitItem(table, i)
		table.array[i] = value
	} else if !t.replaceField(table, key, value) {
		t.addHashed(table, key, value)
	}
}

// replaceField sets a field if the table has it.
func (t *Thread) replaceField(table *Table, key, value Value) bool {
	if n, isNumber := key.(Number); key == nil {
		t.failOperation("table index is nil")
	} else if isNumber && n != n {
		t.failOperation("table index is NaN")
	}
	place, found := t.findField(table, key)
	if found {
		table.fields[place].value = value
	}
	return found
}

// Next returns the pair after a key, or the first if key is nil. At the end it returns nils.
func (t *Thread) Next(table *Table, key Value) (next, value Value) {
	from, i := 0, position(key)
	t.visitItem(table, i)
	if key != nil && (i < 0 || i >= len(table.array)) {
		// An index past the array is a field, or else was cut off an ordered table's during this traversal.
		if place, found := t.findField(table, key); found {
			from = place + 1
		} else if i < 0 || table.hashed {
			t.failOperation("invalid key to 'next'")
		}
		i = len(table.array)
	}
	for i++; i < len(table.array); i++ {
		if t.Spend(1); table.array[i] != nil {
			return Number(i + 1).Value(), table.array[i]
		}
	}
	for _, each := range table.fields[from:] {
		if t.Spend(1); each.value != nil {
			return each.key, each.value
		}
	}
	return nil, nil
}
