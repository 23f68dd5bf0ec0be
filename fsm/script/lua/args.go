package lua

import (
	"fmt"
	"slices"
)

// Args are the arguments of a native function, counted from 0. Its methods raise Lua's errors.
// It has four words, the most that Go keeps in registers.
type Args struct {
	t        *Thread
	function *Function
	// They are found by their place in the stack, since a slice would keep an outgrown stack in memory.
	from, to int
}

// Len is the number of arguments.
func (a Args) Len() int { return a.to - a.from }

// Values returns all of the arguments.
func (a Args) Values() []Value { return a.t.stack[a.from:a.to:a.to] }

// At returns an argument, or nil if there are too few.
func (a Args) At(i int) Value {
	if i < a.Len() {
		return a.t.stack[a.from+i]
	}
	return nil
}

// Require raises an error about an argument unless ok.
func (a Args) Require(ok bool, i int, problem string) {
	if !ok {
		a.t.Fail(fmt.Sprintf("bad argument #%d to '%s' (%s)", i+1, a.function.name, problem))
	}
}

func (a Args) expect(ok bool, i int, kind string) {
	if ok {
		return
	}
	got := "no value"
	if i < a.Len() {
		got = TypeName(a.t.stack[a.from+i])
	}
	a.Require(false, i, kind+" expected, got "+got)
}

func (a Args) present(i int) Value {
	a.Require(i < a.Len(), i, "value expected")
	return a.t.stack[a.from+i]
}

// Text returns a string argument.
func (a Args) Text(i int) string {
	if text, ok := a.At(i).(String); ok {
		return string(text)
	}
	text, ok := a.t.ToString(a.At(i))
	a.expect(ok, i, "string")
	return text
}

func (a Args) textOr(i int, absent string) string {
	if a.At(i) == nil {
		return absent
	}
	return a.Text(i)
}

// Float returns a numeric argument.
func (a Args) Float(i int) float64 {
	if n, ok := a.At(i).(Number); ok {
		return float64(n)
	}
	n, ok := a.t.ToNumber(a.At(i))
	a.expect(ok, i, "number")
	return float64(n)
}

// Int returns a numeric argument, truncated and kept small enough that sums cannot overflow.
func (a Args) Int(i int) int { return int(min(max(Number(a.Float(i)).Int(), -1<<53), 1<<53)) }

// IntOr is Int for an argument that may be absent.
func (a Args) IntOr(i, absent int) int {
	if a.At(i) == nil {
		return absent
	}
	return a.Int(i)
}

func (a Args) table(i int) *Table {
	table, ok := a.At(i).(*Table)
	a.expect(ok, i, "table")
	return table
}

func (a Args) callback(i int) *Function {
	function, ok := a.At(i).(*Function)
	a.expect(ok, i, "function")
	return function
}

// Choice returns the place of an argument among some words.
func (a Args) Choice(i int, words ...string) int {
	text := a.Text(i)
	place := slices.Index(words, text)
	if place < 0 {
		a.t.reserve(3 * len(text))
		a.Require(false, i, "invalid option '"+text+"'")
	}
	return place
}
