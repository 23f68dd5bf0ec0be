package lua

import (
	"fmt"
	"math/rand/v2"
	"strconv"
)

// Thread runs one script at a time, and keeps nothing from one to the next but empty memory.
type Thread struct {
	// stack holds the variables of every active call, then the values being worked on.
	stack []Value
	// callers has the place from which each active call was made.
	callers []Place
	frame
	place Place

	environment         *Environment
	inputs              []field
	steps, bytes, depth int
	halted, outside     bool
	// names numbers the references that were printed, in place of their addresses.
	names map[Value]int
	// seeded is set by math.randomseed.
	seeded *rand.Rand
}

// frame is the Lua function that is running.
type frame struct {
	base     int
	function *Function
	varargs  []Value
	// results is where the values of its return statement start in the stack.
	results int
}

// Place is a line of source.
type Place struct {
	source *string
	line   int
}

func (p Place) String() string {
	if p.source == nil {
		return ""
	}
	return *p.source + ":" + strconv.Itoa(p.line)
}

func (p Place) prefix() string {
	if p.source == nil {
		return ""
	}
	return p.String() + ": "
}

// Error is a Lua error and where it was raised.
type Error struct {
	Value Value
	Place Place
}

// Run calls body with fresh limits, and returns the error that ended it, if any.
func (t *Thread) Run(environment *Environment, body func()) (failure *Error) {
	const keptStack = 256
	t.environment, t.steps = environment, 0
	defer func() {
		if t.outside {
			return
		}
		switch caught := recover().(type) {
		case nil:
		case *Error:
			failure = caught
		default:
			// A fault of the interpreter would otherwise stop every node, on every replay.
			failure = &Error{String(errInternal), t.place}
		}
		if cap(t.stack) > keptStack {
			t.stack = nil
		}
		clear(t.stack[:cap(t.stack)])
		clear(t.inputs)
		*t = Thread{stack: t.stack[:0], callers: t.callers[:0], inputs: t.inputs[:0], steps: t.steps}
	}()
	body()
	return nil
}

// Outside calls code that is not the interpreter's. A panic in it is left to end the process.
func (t *Thread) Outside(body func()) {
	t.outside = true
	body()
	t.outside = false
}

// Define adds a global variable for this run.
func (t *Thread) Define(name String, value Value) { t.inputs = append(t.inputs, field{name, value}) }

// Raise raises a value as an error.
func (t *Thread) Raise(value Value) { panic(&Error{value, t.place}) }

// Fail raises a message that starts with the current line.
func (t *Thread) Fail(message string) {
	t.Allocate(len(message) + valueBytes)
	t.Raise(String(t.place.prefix() + message))
}

// Try calls body and returns the error it raised, unless that was for passing a limit.
func (t *Thread) Try(body func()) (failure *Error) {
	top, callers, frame, place, depth := len(t.stack), len(t.callers), t.frame, t.place, t.depth
	defer func() {
		if t.halted || t.outside {
			return
		}
		switch caught := recover().(type) {
		case nil:
		case *Error:
			unwound := t.depth - depth
			t.stack, t.callers, t.frame, t.place, t.depth = t.stack[:top], t.callers[:callers], frame, place, depth
			t.Spend(errorSteps * (1 + unwound))
			failure = caught
		default:
			t.halt(errInternal)
		}
	}()
	body()
	return nil
}

// Push adds results.
func (t *Thread) Push(values ...Value) {
	if t.Spend(len(values)); len(t.stack)+len(values) > maxStack {
		t.halt(errDepth)
	}
	t.stack = append(t.stack, values...)
}

// resize drops values or adds nils until the stack has a size.
func (t *Thread) resize(size int) {
	for len(t.stack) < size {
		t.Push(nil)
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
	t.stack = append(t.stack[:to], t.stack[from:]...)
}

// Call calls a function and returns its first result.
func (t *Thread) Call(function Value, args ...Value) Value {
	at := len(t.stack)
	t.Push(function)
	t.Push(args...)
	t.call(at)
	return t.first(at)
}

// call replaces the function at a position, and the arguments above it, with its results.
func (t *Thread) call(at int) {
	t.Enter()
	caller, place := t.frame, t.place
	t.callers = append(t.callers, place)
	for again := true; again; {
		t.Spend(4)
		function, results := t.callable(at), len(t.stack)
		if again = false; function.native != nil {
			function.native(t, Args{t, function.name, t.stack[at+1 : results : results]})
		} else {
			again = t.execute(function, at+1) == tailCalled
			results = t.results
		}
		t.lower(results, at)
	}
	t.frame, t.place, t.callers = caller, place, t.callers[:len(t.callers)-1]
	t.Leave()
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
	t.Push(nil)
	copy(t.stack[at+1:], t.stack[at:])
	return function
}

func (t *Thread) execute(function *Function, base int) flow {
	proto := function.proto
	t.frame = frame{base: base, function: function}
	if rest := base + len(proto.parameters); proto.variadic && len(t.stack) > rest {
		t.Allocate((len(t.stack) - rest) * valueBytes)
		t.varargs = append([]Value(nil), t.stack[rest:]...)
	}
	t.resize(base + proto.slots)
	for _, parameter := range proto.parameters {
		t.declare(parameter, t.stack[base+parameter.slot])
	}
	ending := proto.body(t)
	if ending == onward {
		t.results = len(t.stack)
	}
	return ending
}

func (t *Thread) declare(v *variable, value Value) {
	if v.shared {
		t.Allocate(valueBytes)
		value = &cell{value}
	}
	t.stack[t.base+v.slot] = value
}

// Describe is tostring without metamethods.
func (t *Thread) Describe(v Value) string {
	if text, ok := t.ToString(v); ok {
		return text
	}
	switch v := v.(type) {
	case nil:
		return "nil"
	case Bool:
		return strconv.FormatBool(bool(v))
	case Null:
		return "userdata: (nil)"
	}
	if t.names == nil {
		t.names = map[Value]int{}
	}
	if t.Allocate(2 * fieldBytes); t.names[v] == 0 {
		t.names[v] = len(t.names) + 1
	}
	return fmt.Sprintf("%s: 0x%08x", v.typeName(), t.names[v])
}
