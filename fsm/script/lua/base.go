package lua

import (
	"errors"
	"maps"
	"strconv"
	"strings"
)

// Environment is the global variables. It never changes, so all runs may share it.
type Environment struct{ globals, stringMeta *Table }

// NewEnvironment returns the standard libraries and others. math.random draws from random, which gives [0, 1).
func NewEnvironment(rules *Rules, others map[string]Value, random func() float64) *Environment {
	text, tables, numbers := stringLibrary(), tableLibrary(), mathLibrary(random)
	if rules.Complete {
		text, tables, numbers = completeString(text), completeTable(tables), completeMath(numbers)
	}
	next, nextIndex := sharedFunction("next", nextPair), sharedFunction("ipairs", nextItem)
	values := map[string]Value{"_VERSION": String("Lua 5.1"), "next": next,
		"string": text, "table": tables, "math": numbers, "bit": bitLibrary()}
	maps.Copy(values, others)
	globals := Library(map[string]Native{
		"assert": assert, "error": raise, "pcall": pcall, "xpcall": xpcall, "select": selectArgs, "unpack": unpack,
		"tonumber": toNumber, "tostring": toString, "loadstring": loadString,
		"getmetatable": getMetatable, "setmetatable": setMetatable,
		"type":     func(t *Thread, a Args) { t.Allocate(valueBytes); t.Push(t.Intern(TypeName(a.present(0)))) },
		"pairs":    func(t *Thread, a Args) { t.Push(next, a.table(0), nil) },
		"ipairs":   func(t *Thread, a Args) { t.Push(nextIndex, a.table(0), Number(0)) },
		"rawequal": func(t *Thread, a Args) { t.Push(Bool(t.rawEqual(a.present(0), a.present(1)))) },
		"rawget":   func(t *Thread, a Args) { t.Push(t.Get(a.table(0), a.present(1))) },
		"rawset":   func(t *Thread, a Args) { t.Set(a.table(0), a.present(1), a.present(2)); t.Push(a.At(0)) },
		// When garbage is collected differs between nodes, so a script has no say in it.
		"collectgarbage": func(t *Thread, _ Args) { t.Push(Number(0)) },
	}, values)
	if rules.Complete {
		globals = completeBase(globals)
	}
	globals.addMember("_G", globals)
	return &Environment{globals, Library(nil, map[string]Value{"__index": text})}
}

func nextPair(t *Thread, a Args) {
	if key, value := t.Next(a.table(0), a.At(1)); key != nil {
		t.Push(key, value)
	} else {
		t.Push(nil)
	}
}

func nextItem(t *Thread, a Args) {
	i := Number(a.Int(1) + 1).Value()
	if value := t.Get(a.table(0), i); value != nil {
		t.Push(i, value)
	}
}

func assert(t *Thread, a Args) {
	if !Truthy(a.present(0)) {
		t.Fail(a.textOr(1, "assertion failed!"))
	}
	t.Push(a.Values()...)
}

func raise(t *Thread, a Args) {
	level := a.IntOr(1, 1)
	if text, ok := t.ToString(a.At(0)); ok && level > 0 && level <= len(t.callers) {
		t.Allocate(len(text) + valueBytes)
		t.Raise(joined(t.callers[len(t.callers)-level].prefix(), text))
	}
	t.Raise(a.At(0))
}

// attempt pushes true and the results of a call, unless it fails.
func (t *Thread) attempt(call []Value) *Error {
	return t.Try(func() {
		t.Push(Bool(true))
		at := len(t.stack)
		t.Push(call...)
		t.place = Place{}
		t.call(at)
	})
}

// pcall gives the text of an error reply in place of its table, as Redis does.
func pcall(t *Thread, a Args) {
	a.present(0)
	failure := t.attempt(a.Values())
	if failure == nil {
		return
	}
	if table, ok := failure.Value.(*Table); ok {
		if text, ok := t.Get(table, String("err")).(String); ok {
			failure.Value = text
		}
	}
	t.Push(Bool(false), failure.Value)
}

func xpcall(t *Thread, a Args) {
	handler := a.present(1)
	if failure := t.attempt(a.Values()[:1]); failure != nil {
		handled := Value(String("error in error handling"))
		t.Try(func() { handled = t.Call(handler, failure.Value) })
		t.Push(Bool(false), handled)
	}
}

func selectArgs(t *Thread, a Args) {
	if a.At(0) == String("#") {
		t.Push(Number(a.Len() - 1))
		return
	}
	i := a.Int(0)
	if i < 0 {
		i += a.Len()
	}
	a.Require(i >= 1, 0, "index out of range")
	t.Push(a.Values()[min(i, a.Len()):]...)
}

func unpack(t *Thread, a Args) {
	table := a.table(0)
	first, last := a.IntOr(1, 1), a.IntOr(2, t.tableLength(table))
	t.LimitResults(last-first+1+a.Len(), "too many results to unpack")
	for i := first; i <= last; i++ {
		t.Push(t.Get(table, Number(i)))
	}
}

func toNumber(t *Thread, a Args) {
	var result Value
	if base := a.IntOr(1, 10); base != 10 {
		text := a.Text(0)
		a.Require(base >= 2 && base <= 36, 1, "base out of range")
		t.Spend(len(text))
		t.reserve(6 * len(text))
		if text = strings.ToLower(strings.Trim(text, spaces)); base == 16 {
			text = strings.TrimPrefix(text, "0x")
		}
		if n, err := strconv.ParseUint(text, base, 64); err == nil {
			result = Number(n)
		}
	} else if n, ok := t.ToNumber(a.present(0)); ok {
		result = n.Value()
	}
	t.Push(result)
}

func toString(t *Thread, a Args) {
	if handler := t.metamethod(a.present(0), "__tostring"); handler != nil {
		t.Push(t.Call(handler, a.At(0)))
	} else {
		t.Push(String(t.Describe(a.At(0))))
	}
}

func loadString(t *Thread, a Args) { t.load(a.Text(0), a.textOr(1, "loadstring")) }

// load pushes a source as a function, or nil and an error.
func (t *Thread) load(source, name string) {
	t.Spend(CompileOperations(len(source)))
	t.Allocate(len(source) * compileBytes)
	chunk, err := Compile(strings.Clone(strings.TrimLeft(name[:min(len(name), 60)], "@=")), source, &t.rules)
	if problem, _ := errors.AsType[syntaxError](err); problem.atLimit && t.rules.ReportsEveryLimit {
		t.Halt(SourceLimit)
	} else if err != nil {
		t.Push(nil, String(err.Error()))
	} else {
		chunk.loadedBytes = (len(source) + 4) * compileBytes
		t.Push(chunk.Function())
	}
}

func getMetatable(t *Thread, a Args) {
	if mask := t.metamethod(a.present(0), "__metatable"); mask != nil {
		t.Push(mask)
	} else if meta := t.metatable(a.At(0)); meta != nil {
		t.Push(meta)
	} else {
		t.Push(nil)
	}
}

func setMetatable(t *Thread, a Args) {
	table := a.table(0)
	meta, ok := a.At(1).(*Table)
	a.Require(ok || a.Len() > 1 && a.At(1) == nil, 1, "nil or table expected")
	if t.metamethod(table, "__metatable") != nil {
		t.Fail("cannot change a protected metatable")
	}
	t.checkWritable(table)
	table.meta = meta
	t.Push(table)
}
