// Package lua runs Lua 5.1 with the same result on every machine, and counts all that it does.
//
// The parser is gopher-lua's. Its virtual machine is not used, because one instruction of it
// can compare, hash, scan or allocate any amount without a way to count that.
package lua

import (
	"math"
	"strconv"
	"strings"
)

// Value is a Lua value. Go's nil is Lua's.
type Value interface{ typeName() string }

// The values that are not references.
type (
	Bool   bool
	Number float64
	String string
	// Null is JSON's null, the only userdata.
	Null struct{}
)

// Function is a closure, or a Native with its name.
type Function struct {
	object
	name     string
	native   Native
	proto    *prototype
	upvalues []*cell
}

// object is what tables and functions have in common.
type object struct {
	// lastRecount is the last that found it, and fetchedAt when it entered the model of the cache.
	lastRecount, fetchedAt uint32
	// serial stands for its address as a key. It is 0 until it is needed.
	serial uint32
	// shared objects belong to all runs. They never change, and count in none.
	shared bool
}

// Native is a function written in Go. It pushes its results.
type Native func(t *Thread, args Args)

// NewFunction returns a function for this run only. What it keeps in Go's variables must be small.
func (t *Thread) NewFunction(name string, native Native) *Function {
	t.Allocate(functionBytes + matcherBytes)
	return &Function{name: name, native: native}
}

// cell holds a local variable that a closure shares.
type cell struct{ value Value }

func (Bool) typeName() string      { return "boolean" }
func (Number) typeName() string    { return "number" }
func (String) typeName() string    { return "string" }
func (Null) typeName() string      { return "userdata" }
func (*Table) typeName() string    { return "table" }
func (*Function) typeName() string { return "function" }
func (*cell) typeName() string     { return "upvalue" }

// TypeName is Lua's type function.
func TypeName(v Value) string {
	if v == nil {
		return "nil"
	}
	return v.typeName()
}

// Truthy reports whether a value is neither nil nor false.
func Truthy(v Value) bool {
	b, isBool := v.(Bool)
	return bool(b) || !isBool && v != nil
}

// Int truncates as x86 does; Go leaves numbers out of range to the processor.
func (n Number) Int() int64 {
	if n >= -1<<63 && n < 1<<63 {
		return int64(n)
	}
	return math.MinInt64
}

// Uint converts to an unsigned integer as C does on x86.
func (n Number) Uint() uint64 {
	if n >= 1<<63 {
		return uint64((n - 1<<63).Int()) ^ 1<<63
	}
	return uint64(n.Int())
}

// Bits is the number in IEEE 754. Processors disagree on a NaN's, so every NaN has those of 0/0 on x86.
func (n Number) Bits() uint64 {
	if n != n {
		return 0xfff8 << 48
	}
	return math.Float64bits(float64(n))
}

// Format spells a number as C's %g does. A NaN has no sign, since processors disagree on it.
func (n Number) Format(digits int) string {
	switch f := float64(n); {
	case digits >= 14 && f != 0 && math.Abs(f) < 1e14 && float64(int64(f)) == f:
		return strconv.FormatInt(int64(f), 10)
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	default:
		return strconv.FormatFloat(f, 'g', digits, 64)
	}
}

const spaces = " \t\n\v\f\r"

// parseDigits reads an integer that is only digits, and few enough of them to be exact.
func parseDigits(text string) (Number, bool) {
	if text == "" || len(text) > exactDigits {
		return 0, false
	}
	var n int64
	for i := range len(text) {
		if !isDigit(text[i]) {
			return 0, false
		}
		n = 10*n + int64(text[i]-'0')
	}
	return Number(n), true
}

// hasLetter reports whether a text has a lower-case letter or its capital.
func hasLetter(text string, letter byte) bool {
	return strings.IndexByte(text, letter) >= 0 || strings.IndexByte(text, letter-'a'+'A') >= 0
}

func parseNumber(text string) (Number, bool) {
	if n, ok := parseDigits(text); ok {
		return n, true
	}
	text = strings.Trim(text, spaces)
	if hasLetter(text, 'x') && !hasLetter(text, 'p') {
		text += "p0"
	}
	f, err := strconv.ParseFloat(text, 64)
	return Number(f), (err == nil || math.IsInf(f, 0)) && !strings.Contains(text, "_")
}

const exactDigits, slowParseOverhead = 15, 60

// ToNumber converts a number or a numeric string.
func (t *Thread) ToNumber(v Value) (Number, bool) {
	text, isString := v.(String)
	if !isString {
		n, ok := v.(Number)
		return n, ok
	}
	t.Spend(8 + len(text))
	t.reserve(2 * len(text))
	if len(text) > exactDigits {
		t.Overhead(slowParseOverhead) // The number may lie halfway between two that a float can hold.
	}
	n, ok := parseNumber(string(text))
	if ok {
		t.Spend(parseOperations(string(text), n))
	}
	return n, ok
}

// parseOperations allows for the slow path of parsing, whose time grows with the digits and the exponent.
func parseOperations(text string, n Number) int {
	const fastDigits, largestExponent = 19, 1074
	if len(text) <= fastDigits && !hasLetter(text, 'e') {
		return 0
	}
	_, exponent := math.Frexp(float64(n))
	if n == 0 || math.IsInf(float64(n), 0) {
		exponent = largestExponent
	}
	return max(exponent, -exponent) * (2 + min(len(text), 800)/100)
}

// ToString converts a string or a number.
func (t *Thread) ToString(v Value) (string, bool) {
	if n, isNumber := v.(Number); isNumber {
		return t.FormatNumber(n, 14), true
	}
	text, ok := v.(String)
	return string(text), ok
}

// FormatNumber is Number.Format with its cost, for up to 14 digits.
func (t *Thread) FormatNumber(n Number, digits int) string {
	t.Spend(10)
	t.Allocate(valueBytes)
	return n.Format(digits)
}
