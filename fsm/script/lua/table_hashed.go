package lua

import (
	"math"
	"math/bits"
	"slices"
)

// A hashed table has the layout of Lua 5.1's, because scripts can see it: in the order of a traversal, and in the length
// of a table with holes. Its fields are a power of two in number. A key's hash gives it a home among them, and keys that
// collide are chained through vacant fields. Only when none is vacant are the array and the fields given new sizes.
//
// The hash has no seed, so keys can be made to collide. Each link that is followed is charged.

const (
	hashedBytesPerStep = 4
	// resizeOperations is the cost of choosing sizes, beside counting keys and moving them.
	resizeOperations = 12
)

func (t *Thread) hash(key Value) uint32 {
	switch key := key.(type) {
	case String:
		t.Overhead(len(key) / hashedBytesPerStep)
		hash := uint32(len(key))
		for i := len(key) - 1; i >= 0; i-- {
			hash ^= hash<<5 + hash>>2 + uint32(key[i])
		}
		return hash
	case Number:
		if key != 0 {
			return uint32(key.Bits()) + uint32(key.Bits()>>32)
		}
	case Bool:
		if key {
			return 1
		}
	case *Table, *Function:
		o := objectOf(key)
		if t.visit(o, tableBytes, farOverhead/2); o.serial == 0 && !o.shared {
			t.lastSerial++
			o.serial = t.lastSerial
		}
		return o.serial
	}
	return 0
}

func (table *Table) home(key Value, hash uint32) int {
	mask := uint32(len(table.fields) - 1)
	switch key.(type) {
	case String, Bool:
		return int(hash & mask)
	}
	return int(hash % (mask | 1))
}

// follow returns the place after another in its chain, or -1.
func (t *Thread) follow(table *Table, place int) int {
	next := int(table.fields[place].next) - 1
	if next >= 0 {
		t.Overhead(1)
		t.visit(&table.object, table.size(), farOverhead/2)
	}
	return next
}

func (t *Thread) findInChain(table *Table, key Value) (place int, found bool) {
	t.visit(&table.object, table.size(), 3*farOverhead/2)
	hash := t.hash(key)
	for place = table.home(key, hash); place >= 0; place = t.follow(table, place) {
		if f := &table.fields[place]; f.hash == hash && key != nil && t.rawEqual(f.key, key) {
			return place, true
		}
	}
	return -1, false
}

// addHashed adds a key, even if its value is nil.
func (t *Thread) addHashed(table *Table, key, value Value) {
	if f := (field{key: key, value: value, hash: t.hash(key)}); !t.link(table, f) {
		items, fields := t.chooseSizes(table, key)
		t.resizeTable(table, items, fields)
		t.put(table, f)
	}
}

// put adds a key for which there is room.
func (t *Thread) put(table *Table, f field) {
	if i := position(f.key); i >= 0 && i < len(table.array) {
		table.array[i] = f.value
	} else {
		t.link(table, f)
	}
}

// link adds a field, unless there is no room.
func (t *Thread) link(table *Table, f field) bool {
	if t.Spend(2); len(table.fields) == 0 {
		return false
	}
	fields, home := table.fields, table.home(f.key, f.hash)
	resident := &fields[home]
	if resident.value == nil {
		f.next = resident.next
		*resident = f
		return true
	}
	vacant := table.takeVacant()
	if vacant < 0 {
		return false
	}
	if before := table.home(resident.key, resident.hash); before == home {
		f.next, resident.next = resident.next, int32(vacant+1)
		fields[vacant] = f
	} else { // The resident is in another chain, and gives way.
		for next := t.follow(table, before); next != home; next = t.follow(table, before) {
			before = next
		}
		f.next, fields[before].next = 0, int32(vacant+1)
		fields[vacant], *resident = *resident, f
	}
	return true
}

// takeVacant returns the last place that has never had a key, or -1.
func (table *Table) takeVacant() int {
	for table.vacantBelow > 0 {
		if table.vacantBelow--; table.fields[table.vacantBelow].key == nil {
			return int(table.vacantBelow)
		}
	}
	return -1
}

// chooseSizes makes room for another key. The array gets the largest power of two that would be more than half full.
func (t *Thread) chooseSizes(table *Table, newKey Value) (items, fields int) {
	t.Spend(resizeOperations + len(table.array)/4 + len(table.fields))
	// byWidth counts the keys that the array could hold, by the bits in their positions.
	var byWidth [32]int
	total := 0
	count := func(position int) {
		if total++; position >= 0 {
			byWidth[bits.Len(uint(position))]++
		}
	}
	count(position(newKey))
	for i, item := range table.array {
		if item != nil {
			count(i)
		}
	}
	for i := range table.fields {
		if f := &table.fields[i]; f.value != nil {
			count(position(f.key))
		}
	}
	fields = total
	for width, fitting := 0, 0; width < len(byWidth) && 1<<width/2 < total; width++ {
		if fitting += byWidth[width]; fitting > 1<<width/2 {
			items, fields = 1<<width, total-fitting
		}
	}
	return items, fields
}

// powerOfTwo rounds up, but leaves 0.
func powerOfTwo(n int) int {
	if n == 0 {
		return 0
	}
	return 1 << bits.Len(uint(n-1))
}

func (t *Thread) resizeTable(table *Table, items, fields int) {
	array, old := table.array, table.fields
	bytes, fields := 0, powerOfTwo(fields)
	if items != len(array) {
		bytes = items * slotBytes
	}
	if t.Allocate(bytes + fields*nodeBytes); items != len(array) {
		table.array = make([]Value, items)
		copy(table.array, array)
	}
	table.fields, table.vacantBelow = t.spares.takeFields(fields), int32(fields)
	far := 0
	if fields*nodeBytes > nearBytes {
		far = farOverhead / 2
	}
	for i := items; i < len(array); i++ {
		if array[i] != nil {
			key := Value(Number(i + 1))
			t.Overhead(boxOverhead + far)
			t.link(table, field{key: key, value: array[i], hash: t.hash(key)})
		}
	}
	for _, f := range slices.Backward(old) {
		if f.value != nil {
			t.Overhead(far)
			t.put(table, f)
		}
	}
	t.spares.keepFields(old)
}

func (t *Thread) sizedTable(items, fields int) *Table {
	fields = powerOfTwo(fields)
	t.Allocate(tableBytes + items*slotBytes + fields*nodeBytes)
	table := &Table{vacantBelow: int32(fields), hashed: true, fetchedAt: t.now()}
	if items > 0 { // Even making nothing takes a call into Go's runtime.
		table.array = make([]Value, items)
	}
	if fields > 0 {
		table.fields = make([]field, fields)
	}
	return table
}

func (t *Thread) hashedSequence(items []Value) *Table {
	if !slices.Contains(items, nil) {
		table := t.sizedTable(powerOfTwo(len(items)), 0)
		copy(table.array, items)
		return table
	}
	table := t.sizedTable(0, 0)
	for i, item := range items {
		t.Set(table, Number(i+1), item)
	}
	return table
}

// constructor is the shape of a table in the source.
type constructor struct {
	keyed []bool
	// items leaves out a last one that may give any number of values.
	items, pairs int
}

// coarse rounds a size up to four significant bits, which is all that Lua's instruction for a constructor holds.
func coarse(size int) int {
	shift := 0
	for ; size >= 16; shift++ {
		size = (size + 1) / 2
	}
	return size << shift
}

// constructHashed makes a table of a constructor's values, which are on the stack from a position on.
func (t *Thread) constructHashed(c *constructor, at int) *Table {
	// Lua stores items in batches, so an item replaces a pair with its index unless that comes after the batch.
	const batch = 50
	table := t.sizedTable(coarse(c.items), coarse(c.pairs))
	t.Hold(table)
	values, stored := t.stack[at:], 0
	count := len(values) - 2*c.pairs
	for i, item := 0, 0; len(values) > 0; i++ {
		if i >= len(c.keyed) || !c.keyed[i] {
			if item == len(table.array) {
				t.resizeTable(table, count, len(table.fields))
			}
			table.array[item], values = values[0], values[1:]
			if item++; item%batch == 0 {
				stored = item
			}
			continue
		}
		if index := position(values[0]); index < stored || index >= item {
			t.Set(table, values[0], values[1])
		}
		values = values[2:]
	}
	return table
}

// border returns an index whose item is not nil while the next is, and of several the one that Lua finds.
func (t *Thread) border(table *Table) int {
	present, absent := 0, len(table.array)
	if absent > 0 && table.array[absent-1] == nil {
		probes := bits.Len(uint(absent))
		t.Overhead(probes / 2)
		t.visit(&table.object, tableBytes+probes*lineBytes, farOverhead+probes*nextOverhead)
		return bisect(present, absent, func(i int) bool { return table.array[i-1] != nil })
	}
	if t.visit(&table.object, tableBytes, farOverhead/2); len(table.fields) == 0 {
		return absent
	}
	has := func(i int) bool { return t.Get(table, Number(i)) != nil }
	for present, absent = absent, absent+1; has(absent); {
		if present, absent = absent, 2*absent; absent > math.MaxInt32-2 {
			for absent = 1; has(absent); absent++ {
				t.Spend(1)
			}
			return absent - 1
		}
	}
	return bisect(present, absent, has)
}

func bisect(present, absent int, has func(int) bool) int {
	for absent-present > 1 {
		if middle := (present + absent) / 2; has(middle) {
			present = middle
		} else {
			absent = middle
		}
	}
	return present
}
