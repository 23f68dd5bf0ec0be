package script

import (
	"fmt"
	"math"
	"strings"

	"raftlist/fsm/script/lua"
)

// The bytes that have a short escape in JSON, and the letters for them.
const escapedBytes, escapeLetters = "\"\\/\b\f\n\r\t", `"\/bfnrt`

// jsonNesting counts the tables that are open.
type jsonNesting struct{ depth, limit int }

// enter reports whether another table may be opened.
func (n *jsonNesting) enter(t *lua.Thread) bool {
	t.Enter()
	n.depth++
	return n.limit == 0 || n.depth <= n.limit
}

func (n *jsonNesting) leave(t *lua.Thread) {
	t.Leave()
	n.depth--
}

type jsonEncoder struct {
	lua.Builder
	jsonNesting
	*jsonCodec
}

func (c *jsonCodec) encode(t *lua.Thread, a lua.Args) {
	a.Require(a.Len() == 1, 0, "expected 1 argument")
	e := jsonEncoder{lua.Builder{Thread: t}, jsonNesting{limit: c.encodeDepth}, c}
	e.value(a.At(0))
	t.Push(e.Value())
}

func (e *jsonEncoder) refuse(v lua.Value, reason string) {
	e.Thread.Fail("Cannot serialise " + lua.TypeName(v) + ": " + reason)
}

func (e *jsonEncoder) value(value lua.Value) {
	switch v := value.(type) {
	case nil, lua.Null:
		e.Add("null")
	case lua.Bool:
		e.Add(e.Thread.Describe(v))
	case lua.Number:
		e.Add(e.number(v))
	case lua.String:
		e.text(string(v))
	case *lua.Table:
		if !e.enter(e.Thread) {
			e.Thread.Fail(fmt.Sprintf("Cannot serialise, excessive nesting (%d)", e.depth))
		}
		if length := e.arrayLength(v); length > 0 {
			e.array(v, length)
		} else {
			e.object(v)
		}
		e.leave(e.Thread)
	default:
		e.refuse(v, "type not supported")
	}
}

func (e *jsonEncoder) number(n lua.Number) string {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		switch e.encodesInvalid {
		case off:
			e.refuse(n, "must not be NaN or Inf")
		case asNull:
			return "null"
		}
	}
	return e.Thread.FormatNumber(n, e.precision)
}

func (e *jsonEncoder) text(text string) {
	e.Thread.Spend(len(text) / 8)
	e.Add(`"`)
	copied := 0
	for i := range len(text) {
		b := text[i]
		if b >= ' ' && b != '"' && b != '\\' && b != '/' && b != 0x7f {
			continue
		}
		e.Add(text[copied:i])
		if short := strings.IndexByte(escapedBytes, b); short >= 0 {
			e.Add(`\` + escapeLetters[short:short+1])
		} else {
			e.Thread.Spend(4)
			e.Thread.Overhead(8)
			e.Add(fmt.Sprintf(`\u%04x`, b))
		}
		copied = i + 1
	}
	e.Add(text[copied:])
	e.Add(`"`)
}

// indexRange returns the largest key and the number of keys of a table whose keys are all positive integers. For any other, largest is -1.
func indexRange(t *lua.Thread, table *lua.Table) (largest lua.Number, count int) {
	for key, _ := t.Next(table, nil); key != nil; key, _ = t.Next(table, key) {
		n, _ := key.(lua.Number)
		if n < 1 || float64(n) != math.Floor(float64(n)) {
			return -1, count
		}
		largest, count = max(largest, n), count+1
	}
	return largest, count
}

// arrayLength is positive for a table that is written as an array.
func (e *jsonEncoder) arrayLength(table *lua.Table) int {
	largest, count := indexRange(e.Thread, table)
	if e.complete && largest > math.MaxInt32 {
		return 0 // Such a key, as a time in milliseconds is, overflows cjson's count.
	}
	if e.sparseRatio > 0 && largest > lua.Number(e.sparseSafe) && largest > lua.Number(e.sparseRatio*count) {
		if e.convertsSparse == off {
			e.refuse(table, "excessively sparse array")
		}
		return 0
	}
	return int(largest)
}

func (e *jsonEncoder) array(table *lua.Table, length int) {
	e.Add("[")
	for i := 1; i <= length; i++ {
		if e.value(e.Thread.Get(table, lua.Number(i))); i < length {
			e.Add(",")
		}
	}
	e.Add("]")
}

func (e *jsonEncoder) object(table *lua.Table) {
	e.Add("{")
	separator := ""
	for key, value := e.Thread.Next(table, nil); key != nil; key, value = e.Thread.Next(table, key) {
		name := e.name(key)
		e.Add(separator)
		e.text(name)
		e.Add(":")
		e.value(value)
		separator = ","
	}
	e.Add("}")
}

func (e *jsonEncoder) name(key lua.Value) string {
	if n, isNumber := key.(lua.Number); isNumber && e.complete {
		return e.number(n)
	}
	name, ok := e.Thread.ToString(key)
	if !ok {
		e.refuse(key, "table key must be a number or string")
	}
	return name
}
