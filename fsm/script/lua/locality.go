package lua

// Reaching memory that is not in the processor's cache takes as long as dozens of operations, so a script that wanders
// over much data would buy far more time with its steps than one that does not. A model of a cache decides which visits
// cost extra: an object stays near until nearBytes of others have been allocated or fetched.
const (
	nearBytes = 4 << 20
	lineBytes = 64
	// farOverhead is the cost of finding an object and then a value in it.
	farOverhead = 40
	// nextOverhead is the cost of only the value, for an item beside the last one used.
	nextOverhead = 12
)

// now is the time in the model. It may wrap around.
func (t *Thread) now() uint32 { return uint32(t.fetched / lineBytes) }

// visit counts a use of an object of some size, at a cost that applies if it is far.
func (t *Thread) visit(o *object, bytes, overhead int) {
	if bytes <= nearBytes {
		if o.shared || t.now()-o.fetchedAt <= nearBytes/lineBytes {
			return
		}
		o.fetchedAt = t.now()
		t.fetched += bytes
	}
	t.Overhead(overhead)
}

// cursor is an item of a table's array.
type cursor struct {
	table *Table
	index int
}

func (t *Thread) visitItem(table *Table, index int) {
	size, overhead := table.size(), farOverhead
	if size > nearBytes {
		if table == t.lastItem.table && max(index-t.lastItem.index, t.lastItem.index-index) <= 1 {
			overhead = nextOverhead
		}
		t.lastItem = cursor{table, index}
	}
	t.visit(&table.object, size, overhead)
}

func (table *Table) size() int {
	return tableBytes + len(table.array)*slotBytes + len(table.fields)*2*nodeBytes
}
