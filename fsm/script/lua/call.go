package lua

// Push adds results.
func (t *Thread) Push(values ...Value) {
	t.countPushes(len(values))
	t.stack = appendEach(t.stack, values)
}

func (t *Thread) push(value Value) {
	t.countPushes(1)
	t.stack = append(t.stack, value)
}

func (t *Thread) countPushes(count int) {
	if t.Spend(count); len(t.stack)+count > t.limits.Stack {
		t.Halt(DepthLimit)
	}
}

// appendEach is append, without the call into Go's runtime that costs more than copying a few values.
func appendEach(to, values []Value) []Value {
	if len(values) > 4 {
		return append(to, values...)
	}
	for _, v := range values { //nolint:staticcheck // See above.
		to = append(to, v)
	}
	return to
}

// resize drops values or adds nils until the stack has a size.
func (t *Thread) resize(size int) {
	for len(t.stack) < size {
		t.push(nil)
	}
	t.stack = t.stack[:size]
}

// first drops the values from a position on, and returns the first of them.
func (t *Thread) first(at int) (value Value) {
	if len(t.stack) > at {
		value = t.stack[at]
	}
	t.stack = t.stack[:at]
	return value
}

// lower moves the values from a position on down to another.
func (t *Thread) lower(from, to int) {
	t.Scan((len(t.stack) - from) * valueBytes / 2)
	t.stack = appendEach(t.stack[:to], t.stack[from:])
}

// Call calls a function and returns its first result.
func (t *Thread) Call(function Value, args ...Value) Value {
	at, held := len(t.stack), len(t.held)
	t.push(function)
	t.Push(args...)
	t.Hold(args...)
	t.call(at)
	t.release(held)
	return t.first(at)
}

// call replaces the function at a position, and the arguments above it, with its results.
func (t *Thread) call(at int) {
	caller, place, nesting, held := t.frame, t.place, t.nesting, len(t.held)
	t.Enter()
	t.tallest = max(t.tallest, len(t.stack)+held)
	t.callers = append(t.callers, place)
	for again := true; again; {
		t.Spend(4)
		function, results := t.callable(at), len(t.stack)
		if again, t.inNative = false, function.native != nil; t.inNative {
			function.native(t, Args{t, function, at + 1, results})
		} else {
			t.levels = nesting.levels
			t.visit(&function.object, functionBytes+len(function.upvalues)*2*valueBytes, 2*farOverhead)
			t.descend(function.proto.levels)
			again = t.execute(function, at+1) == tailCalled
			results = t.results
		}
		t.lower(results, at)
		t.release(held)
	}
	t.frame, t.place, t.nesting, t.callers = caller, place, nesting, t.callers[:len(t.callers)-1]
}

func (t *Thread) callable(at int) *Function {
	if function, ok := t.stack[at].(*Function); ok {
		return function
	}
	function, ok := t.metamethod(t.stack[at], "__call").(*Function)
	if !ok {
		t.failType("call", t.stack[at], "")
	}
	t.Spend(len(t.stack) - at)
	t.push(nil)
	copy(t.stack[at+1:], t.stack[at:])
	t.stack[at] = function
	return function
}

func (t *Thread) execute(function *Function, base int) flow {
	proto := function.proto
	t.frame = frame{base: base, function: function}
	if rest := base + len(proto.parameters); proto.variadic && len(t.stack) > rest {
		t.Allocate((len(t.stack) - rest) * valueBytes)
		t.varargsFrom = len(t.held)
		t.Hold(t.stack[rest:]...)
		t.varargsTo = len(t.held)
	}
	t.resize(base + proto.slots)
	for _, parameter := range proto.parameters {
		t.declare(parameter, t.stack[base+parameter.slot])
	}
	if proto.arg != nil {
		t.declareArg(proto)
	}
	ending := proto.body(t)
	if ending == onward {
		t.results = len(t.stack)
	}
	return ending
}

func (t *Thread) declareArg(proto *prototype) {
	if t.declare(proto.arg, nil); !proto.fillsArg {
		return
	}
	count := t.varargsTo - t.varargsFrom
	table := t.sizedTable(count, 1)
	t.assign(proto.arg, table)
	copy(table.array, t.held[t.varargsFrom:t.varargsTo])
	t.Set(table, String("n"), Number(count))
}

func (t *Thread) declare(v *variable, value Value) {
	if v.shared {
		t.Allocate(valueBytes)
		value = &cell{value}
	}
	t.stack[t.base+v.slot] = value
}
