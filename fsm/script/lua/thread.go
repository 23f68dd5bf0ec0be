package lua

import (
	"fmt"
	"strconv"
)

// Thread runs one script at a time, and keeps nothing from one to the next but spare memory.
type Thread struct {
	// stack holds the variables of every active call, then the values being worked on.
	stack []Value
	// numbers has the values of the variables whose slots in the stack are unboxed.
	numbers []Number
	// held has the values that only Go's variables refer to, for a recount to find.
	held []Value
	// callers has the place from which each active call was made.
	callers []Place
	frame
	nesting
	place Place
	// results is where the values of the latest return statement start in the stack.
	results int

	environment *Environment
	rules       Rules
	limits      Limits
	inputs      []field
	steps       int
	// bytes is the memory in use, and counted what it was after the last recount.
	bytes, counted int
	// fetched is the number of bytes that have entered the model of the cache.
	fetched int
	// lastItem is the latest that was used of a large table.
	lastItem cursor
	recounts uint32
	// tallest is the most that stack and held have had together at a call.
	tallest         int
	halted, outside bool
	// names numbers the references that were printed, in place of their addresses.
	names    map[Value]int
	lastName int
	// lastSerial is that of the latest object to be used as a key.
	lastSerial uint32
	// seeded is set by math.randomseed, and gives numbers in [0, 1).
	seeded func() float64
	spares *spares
}

// frame is the Lua function that is running.
type frame struct {
	base     int
	function *Function
	// The values of "..." are held from varargsFrom to varargsTo.
	varargsFrom, varargsTo int
}

// nesting is what the active calls take.
type nesting struct {
	// depth counts calls, and levels the syntax that they are nested in.
	depth, levels int
	// pinned is what the active native functions have allocated.
	pinned   int
	inNative bool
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
	// Limit is the limit that was met, if any. Only ResultsLimit comes with a Value.
	Limit Limit
}

// Run calls body with fresh limits, and returns the error that ended it, if any.
func (t *Thread) Run(environment *Environment, rules *Rules, limits Limits, body func()) (failure *Error) {
	t.environment, t.rules, t.limits, t.steps, t.inNative = environment, *rules, limits, 0, true
	if t.spares == nil {
		t.spares = &spares{}
	}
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
			failure = &Error{Place: t.place, Limit: Fault}
		}
		*t = Thread{
			stack: emptied(t.stack), numbers: emptied(t.numbers), held: emptied(t.held), callers: emptied(t.callers),
			inputs: emptied(t.inputs), spares: t.spares, steps: t.steps,
		}
	}()
	body()
	return nil
}

// emptied keeps a slice's memory for the next run, if that is little.
func emptied[Item any](items []Item) []Item {
	const keptItems = 256
	if cap(items) > keptItems {
		return nil
	}
	clear(items[:cap(items)])
	return items[:0]
}

// Outside calls code that is not the interpreter's. A panic in it is left to end the process.
func (t *Thread) Outside(body func()) {
	t.outside = true
	body()
	t.outside = false
}

// Define adds a global variable for this run.
func (t *Thread) Define(name, value Value) {
	t.inputs, t.pinned = append(t.inputs, field{key: name, value: value}), 0
}

// Raise raises a value as an error.
func (t *Thread) Raise(value Value) { panic(&Error{Value: value, Place: t.place}) }

// Fail raises a message that starts with the current line.
func (t *Thread) Fail(message string) { panic(t.failure(message)) }

// failOperation is Fail for a mistake in indexing or comparing. Lua gives no line if a native function made it.
func (t *Thread) failOperation(message string) {
	if t.rules.Complete && t.inNative {
		t.Raise(t.NewString(message))
	}
	t.Fail(message)
}

func (t *Thread) failure(message string) *Error {
	t.Allocate(len(message) + valueBytes)
	return &Error{Value: joined(t.place.prefix(), message), Place: t.place}
}

// Try calls body and returns the error it raised, unless that was for passing a limit.
func (t *Thread) Try(body func()) (failure *Error) {
	top, held, callers, frame, place, nesting := len(t.stack), len(t.held), len(t.callers), t.frame, t.place, t.nesting
	defer func() {
		if t.halted || t.outside {
			return
		}
		switch caught := recover().(type) {
		case nil:
		case *Error:
			calls, levels := t.depth-nesting.depth, t.levels-nesting.levels
			t.stack, t.callers, t.frame, t.place, t.nesting = t.stack[:top], t.callers[:callers], frame, place, nesting
			t.release(held)
			t.Spend(errorOperations * (1 + calls))
			t.Overhead(levels * unwindOverhead)
			failure = caught
		default:
			t.Halt(Fault)
		}
	}()
	body()
	return nil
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
		t.lastName++
		t.names[v] = t.lastName
	}
	return fmt.Sprintf("%s: 0x%08x", v.typeName(), t.names[v])
}
