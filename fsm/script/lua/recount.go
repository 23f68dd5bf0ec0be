package lua

import "unsafe"

const (
	// A string up to shortStringBytes counts wherever it is found, and a longer one once.
	shortStringBytes = 128
	// Visiting an object is likely to miss the processor's cache.
	visitOperations, objectOperations = 2, 16
)

// recount counts the memory that a script can reach. Its result and cost do not depend on the order of its visits.
type recount struct {
	t     *Thread
	bytes int
	// pending are the objects that were found but not yet looked into.
	pending []Value
	strings map[*byte]struct{}
	chunks  map[*Chunk]struct{}
	// names is what remains of the thread's.
	names map[Value]int
}

func (t *Thread) recountMemory() {
	if !t.rules.FreesGarbage {
		return
	}
	t.recounts, t.lastItem = t.recounts+1, cursor{}
	clear(t.stack[len(t.stack):cap(t.stack)])
	clear(t.held[len(t.held):cap(t.held)])
	c := recount{t: t, strings: map[*byte]struct{}{}, chunks: map[*Chunk]struct{}{}, names: map[Value]int{}}
	t.Spend(errorOperations + t.tallest/8 + len(t.names)*objectOperations)
	c.visitSlots(t.stack, valueBytes)
	c.visitSlots(t.held, valueBytes)
	c.visitFields(t.inputs)
	for len(c.pending) > 0 {
		last := len(c.pending) - 1
		next := c.pending[last]
		c.pending = c.pending[:last]
		c.lookInto(next)
	}
	for named, name := range t.names {
		if o := objectOf(named); o.shared || o.lastRecount == t.recounts {
			c.names[named] = name
		}
	}
	t.names, t.bytes = c.names, c.bytes+len(c.names)*fieldBytes+t.pinned
	t.counted = t.bytes
}

func objectOf(v Value) *object {
	if table, ok := v.(*Table); ok {
		return &table.object
	} else if function, ok := v.(*Function); ok {
		return &function.object
	}
	return nil
}

func (c *recount) visitSlots(values []Value, bytesEach int) {
	c.t.Spend(len(values) * visitOperations)
	c.bytes += len(values) * bytesEach
	for _, v := range values {
		c.visit(v)
	}
}

func (c *recount) visitFields(fields []field) {
	c.t.Spend(2 * len(fields) * visitOperations)
	c.bytes += len(fields) * nodeBytes
	for _, each := range fields {
		c.visit(each.key)
		c.visit(each.value)
	}
}

func (c *recount) visit(value Value) {
	switch v := value.(type) {
	case String:
		if len(v) <= shortStringBytes || isNew(c, c.strings, unsafe.StringData(string(v))) {
			c.bytes += len(v) + valueBytes/2
		}
	case *cell:
		c.bytes += valueBytes
		c.visit(v.value)
	case *Table, *Function:
		if o := objectOf(v); !o.shared && o.lastRecount != c.t.recounts {
			o.lastRecount, c.pending = c.t.recounts, append(c.pending, v)
		}
	}
}

func isNew[Key comparable](c *recount, seen map[Key]struct{}, key Key) bool {
	c.t.Spend(objectOperations)
	before := len(seen)
	seen[key] = struct{}{}
	return len(seen) > before
}

func (c *recount) lookInto(value Value) {
	c.t.Spend(objectOperations)
	switch v := value.(type) {
	case *Table:
		c.bytes += tableBytes
		c.visitSlots(v.array, slotBytes)
		if c.visitFields(v.fields); v.meta != nil {
			c.visit(v.meta)
		}
	case *Function:
		c.bytes += functionBytes
		c.t.Spend(len(v.upvalues) * 2 * visitOperations)
		for _, upvalue := range v.upvalues {
			c.visit(upvalue)
		}
		if v.proto == nil {
			c.bytes += matcherBytes // No native function keeps more than gmatch's.
		} else if chunk := v.proto.chunk; chunk.loadedBytes > 0 && isNew(c, c.chunks, chunk) {
			c.bytes += chunk.loadedBytes
		}
	}
}
