package lua

import (
	"math"
	"strings"
)

func (t *Thread) metatable(v Value) *Table {
	switch v := v.(type) {
	case *Table:
		t.visit(&v.object, tableBytes, farOverhead/2)
		return v.meta
	case String:
		return t.environment.stringMeta
	}
	return nil
}

func (t *Thread) metamethod(v Value, event String) Value {
	if meta := t.metatable(v); meta != nil {
		return t.Get(meta, event)
	}
	return nil
}

// failType reports a value of the wrong type. Its origin is like "local 'x'", or empty.
func (t *Thread) failType(verb string, v Value, origin string) {
	if origin == "" {
		t.Fail("attempt to " + verb + " a " + TypeName(v) + " value")
	}
	t.Fail("attempt to " + verb + " " + origin + " (a " + TypeName(v) + " value)")
}

const maxMetaChain = 100

func (t *Thread) index(object, key Value, origin string) Value {
	for range maxMetaChain {
		table, isTable := object.(*Table)
		if isTable {
			if value := t.Get(table, key); value != nil {
				return value
			} else if table == t.environment.globals {
				return t.input(key)
			}
		}
		switch handler := t.metamethod(object, "__index").(type) {
		case nil:
			if !isTable {
				t.failType("index", object, origin)
			}
			return nil
		case *Function:
			return t.Call(handler, object, key)
		default:
			object, origin = handler, ""
		}
	}
	t.Fail("loop in gettable")
	return nil
}

func (t *Thread) input(name Value) Value {
	for _, each := range t.inputs {
		if each.key == name {
			return each.value
		}
	}
	t.Fail("Script attempted to access nonexistent global variable '" + t.Describe(name) + "'")
	return nil
}

func (t *Thread) store(object, key, value Value, origin string) {
	for range maxMetaChain {
		handler := t.metamethod(object, "__newindex")
		if table, ok := object.(*Table); ok && (handler == nil || t.Get(table, key) != nil) {
			if table.shared {
				t.Fail(errReadOnly)
			}
			t.Set(table, key, value)
			return
		}
		switch handler.(type) {
		case nil:
			t.failType("index", object, origin)
		case *Function:
			t.Call(handler, object, key, value)
			return
		}
		object, origin = handler, ""
	}
	t.Fail("loop in settable")
}

// operator is an arithmetic operator.
type operator struct {
	event      String
	symbol     byte
	operations int
}

const negation = '~'

var operators = map[string]operator{
	"+": {"__add", '+', 0}, "-": {"__sub", '-', 0}, "*": {"__mul", '*', 0}, "/": {"__div", '/', 0}, "%": {"__mod", '%', 0},
	"^": {"__pow", '^', seriesOperations}, "neg": {"__unm", negation, 0},
}

func (op *operator) apply(a, b Number) Number {
	switch op.symbol {
	case '^':
		return Number(power(float64(a), float64(b)))
	case negation:
		return -a
	}
	return applyBasic(op.symbol, a, b)
}

// applyBasic has the operators that take two numbers and give NaN if either is.
func applyBasic(symbol byte, a, b Number) Number {
	switch symbol {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	case '/':
		return a / b
	}
	// The conversions keep a processor from fusing a product with a sum, which rounds differently.
	return a - Number(float64(math.Floor(float64(a/b))*float64(b)))
}

// origins says where the two operands of an operator came from.
type origins [2]string

func (t *Thread) arithmetic(op *operator, a, b Value, from *origins) Value {
	t.Overhead(boxOverhead)
	x, aFits := t.ToNumber(a)
	y, bFits := t.ToNumber(b)
	if aFits && bFits {
		return op.apply(x, y).Value()
	}
	return t.overloaded(op.event, "perform arithmetic on", a, b, aFits, from)
}

func (t *Thread) overloaded(event String, verb string, a, b Value, aFits bool, from *origins) Value {
	handler := t.metamethod(a, event)
	if handler == nil {
		handler = t.metamethod(b, event)
	}
	if handler == nil && aFits {
		t.failType(verb, b, from[1])
	} else if handler == nil {
		t.failType(verb, a, from[0])
	}
	return t.Call(handler, a, b)
}

func (t *Thread) concatenate(a, b Value, from *origins) Value {
	x, aFits := t.ToString(a)
	y, bFits := t.ToString(b)
	if aFits && bFits {
		t.Overhead(3 * boxOverhead)
		t.Hold(a, b)
		t.Allocate(len(x) + len(y) + valueBytes)
		t.release(len(t.held) - 2)
		return joined(x, y)
	}
	return t.overloaded("__concat", "concatenate", a, b, aFits, from)
}

// comparison is a relational operator.
type comparison struct {
	numbers func(a, b Number) bool
	values  func(t *Thread, a, b Value) bool
}

var comparisons = map[string]comparison{
	"==": {func(a, b Number) bool { return a == b }, (*Thread).equal},
	"~=": {func(a, b Number) bool { return a != b }, func(t *Thread, a, b Value) bool { return !t.equal(a, b) }},
	"<":  {func(a, b Number) bool { return a < b }, func(t *Thread, a, b Value) bool { return t.less(a, b, false) }},
	"<=": {func(a, b Number) bool { return a <= b }, func(t *Thread, a, b Value) bool { return t.less(a, b, true) }},
	">":  {func(a, b Number) bool { return a > b }, func(t *Thread, a, b Value) bool { return t.less(b, a, false) }},
	">=": {func(a, b Number) bool { return a >= b }, func(t *Thread, a, b Value) bool { return t.less(b, a, true) }},
}

func (t *Thread) rawEqual(a, b Value) bool {
	if x, ok := a.(String); ok {
		y, isString := b.(String)
		t.Scan(min(len(x), len(y)))
		return isString && x == y
	}
	return a == b
}

// sharedHandler returns the metamethod that two tables both have for an event, or nil.
func (t *Thread) sharedHandler(a, b Value, event String) Value {
	if _, ok := a.(*Table); ok {
		if handler := t.metamethod(a, event); handler != nil && t.rawEqual(handler, t.metamethod(b, event)) {
			return handler
		}
	}
	return nil
}

func (t *Thread) equal(a, b Value) bool {
	if t.rawEqual(a, b) {
		return true
	}
	handler := t.sharedHandler(a, b, "__eq")
	return handler != nil && Truthy(t.Call(handler, a, b))
}

func (t *Thread) less(a, b Value, orEqual bool) bool {
	switch x := a.(type) {
	case Number:
		if y, ok := b.(Number); ok {
			return x < y || orEqual && x == y
		}
	case String:
		if y, ok := b.(String); ok {
			t.Scan(min(len(x), len(y)))
			order := strings.Compare(string(x), string(y))
			return order < 0 || orEqual && order == 0
		}
	}
	if handler := t.sharedHandler(a, b, "__le"); orEqual && handler != nil {
		return Truthy(t.Call(handler, a, b))
	}
	switch handler := t.sharedHandler(a, b, "__lt"); {
	case handler != nil && orEqual:
		return !Truthy(t.Call(handler, b, a))
	case handler != nil:
		return Truthy(t.Call(handler, a, b))
	case TypeName(a) == TypeName(b):
		t.failOperation("attempt to compare two " + TypeName(a) + " values")
	}
	t.failOperation("attempt to compare " + TypeName(a) + " with " + TypeName(b))
	return false
}
