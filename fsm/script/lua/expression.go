package lua

import "github.com/yuin/gopher-lua/ast"

type (
	// An expression gives one value.
	expression func(*Thread) Value
	// A pusher puts any number of values on the stack.
	pusher func(*Thread)
)

func constant(v Value) expression { return func(*Thread) Value { return v } }

func (c *compiler) expression(node ast.Expr) expression {
	c.enter(node)
	defer c.leave()
	switch e := node.(type) {
	case *ast.TrueExpr:
		return constant(Bool(true))
	case *ast.FalseExpr:
		return constant(Bool(false))
	case *ast.NilExpr:
		return constant(nil)
	case *ast.StringExpr:
		return constant(String(e.Value))
	case *ast.NumberExpr:
		n, ok := parseNumber(e.Value)
		if !ok {
			c.fail(e, "malformed number near '"+e.Value+"'")
		}
		if c.numberOperations -= parseOperations(e.Value, n); c.numberOperations < 0 {
			c.failAtLimit(e, "chunk has too many very large or very small numbers")
		}
		return constant(n)
	case *ast.IdentExpr:
		return c.variable(e)
	case *ast.AttrGetExpr:
		object, key, origin, place := c.expression(e.Object), c.expression(e.Key), c.origin(e.Object), c.place(e)
		if _, ok := e.Key.(*ast.StringExpr); ok {
			name := key(nil)
			return func(t *Thread) Value {
				object := object(t)
				t.place = place
				return t.index(object, name, origin)
			}
		}
		return func(t *Thread) Value {
			object, key := t.operands(object, key, place)
			return t.index(object, key, origin)
		}
	case *ast.TableExpr:
		return c.table(e)
	case *ast.FunctionExpr:
		return c.closure(e)
	case *ast.FuncCallExpr, *ast.Comma3Expr:
		push := c.multiple(e)
		return func(t *Thread) Value {
			at := len(t.stack)
			push(t)
			return t.first(at)
		}
	}
	return c.operation(node)
}

func (c *compiler) operation(node ast.Expr) expression {
	place := c.place(node)
	switch e := node.(type) {
	case *ast.LogicalOpExpr:
		left, right, stopsAt := c.expression(e.Lhs), c.expression(e.Rhs), e.Operator == "or"
		return func(t *Thread) Value {
			if v := left(t); Truthy(v) == stopsAt {
				return v
			}
			return right(t)
		}
	case *ast.RelationalOpExpr:
		return c.relation(e)
	case *ast.StringConcatOpExpr:
		left, right, from := c.expression(e.Lhs), c.expression(e.Rhs), &origins{c.origin(e.Lhs), c.origin(e.Rhs)}
		return func(t *Thread) Value {
			a, b := t.operands(left, right, place)
			return t.concatenate(a, b, from)
		}
	case *ast.ArithmeticOpExpr:
		calculate := c.arithmetic(e).fastest()
		return func(t *Thread) Value { return box(calculate(t)) }
	case *ast.UnaryMinusOpExpr:
		operand, op, from := c.expression(e.Expr), operators["neg"], &origins{c.origin(e.Expr)}
		return func(t *Thread) Value {
			v := operand(t)
			return t.arithmetic(&op, v, v, from)
		}
	case *ast.UnaryNotOpExpr:
		operand := c.expression(e.Expr)
		return func(t *Thread) Value { return Bool(!Truthy(operand(t))) }
	case *ast.UnaryLenOpExpr:
		operand, origin := c.expression(e.Expr), c.origin(e.Expr)
		return func(t *Thread) Value { return t.length(operand(t), origin).Value() }
	}
	c.fail(node, "syntax error")
	return nil
}

func (t *Thread) operands(left, right expression, place Place) (a, b Value) {
	a = left(t)
	held := t.holdOperand(a)
	b = right(t)
	t.release(held)
	t.place = place
	return a, b
}

// holdOperand holds a left operand that takes memory, and returns the count to release to after the right one.
func (t *Thread) holdOperand(v Value) (held int) {
	held = len(t.held)
	if _, ok := v.(String); ok || objectOf(v) != nil {
		t.held = append(t.held, v)
	}
	return held
}

func (t *Thread) length(v Value, origin string) Number {
	t.Overhead(boxOverhead)
	if table, ok := v.(*Table); ok {
		return Number(t.tableLength(table))
	}
	text, ok := v.(String)
	if !ok {
		t.failType("get length of", v, origin)
	}
	return Number(len(text))
}

// origin names an expression for error messages.
func (c *compiler) origin(node ast.Expr) string {
	switch e := node.(type) {
	case *ast.IdentExpr:
		if v := c.resolve(e.Value); v == nil {
			return "global '" + e.Value + "'"
		} else if v.owner != c.proto {
			return "upvalue '" + e.Value + "'"
		}
		return "local '" + e.Value + "'"
	case *ast.AttrGetExpr:
		if key, ok := e.Key.(*ast.StringExpr); ok {
			return "field '" + key.Value + "'"
		}
		return "field '?'"
	}
	return ""
}

func (c *compiler) variable(e *ast.IdentExpr) expression {
	v := c.resolve(e.Value)
	if v == nil {
		name, place := Value(String(e.Value)), c.place(e)
		return func(t *Thread) Value {
			t.place = place
			return t.index(t.environment.globals, name, "")
		}
	}
	if v.owner != c.proto {
		find := c.cellOf(e, v)
		return func(t *Thread) Value { return find(t).value }
	}
	return func(t *Thread) Value { return t.local(v) }
}

// isMultiple reports whether an expression gives all of its values when it ends a list.
func isMultiple(node ast.Expr) bool {
	switch e := node.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	}
	return false
}

// multiple compiles a call or "...".
func (c *compiler) multiple(node ast.Expr) pusher {
	c.enter(node)
	defer c.leave()
	if e, ok := node.(*ast.FuncCallExpr); ok {
		prepare := c.callee(e)
		return func(t *Thread) {
			at := len(t.stack)
			prepare(t)
			t.call(at)
		}
	}
	if !c.proto.variadic {
		c.fail(node, "cannot use '...' outside a vararg function near '...'")
	}
	c.usesDots = true
	return func(t *Thread) { t.Push(t.held[t.varargsFrom:t.varargsTo]...) }
}

// callee compiles the pushing of a function and its arguments.
func (c *compiler) callee(e *ast.FuncCallExpr) pusher {
	var push pusher
	origin, place := "method '"+e.Method+"'", c.place(e)
	if e.Func != nil {
		function := c.expression(e.Func)
		origin, push = c.origin(e.Func), func(t *Thread) { t.push(function(t)) }
	} else {
		receiver, from, method := c.expression(e.Receiver), c.origin(e.Receiver), Value(String(e.Method))
		push = func(t *Thread) {
			object := receiver(t)
			t.Push(t.index(object, method, from), object)
		}
	}
	args := c.list(e.Args)
	return func(t *Thread) {
		at := len(t.stack)
		push(t)
		args(t)
		t.place = place
		if _, ok := t.stack[at].(*Function); !ok && t.metamethod(t.stack[at], "__call") == nil {
			t.failType("call", t.stack[at], origin)
		}
	}
}

func (c *compiler) list(nodes []ast.Expr) pusher {
	var singles []expression
	var rest pusher
	for i, node := range nodes {
		if i == len(nodes)-1 && isMultiple(node) {
			rest = c.multiple(node)
		} else {
			singles = append(singles, c.expression(node))
		}
	}
	return func(t *Thread) {
		for _, single := range singles {
			t.push(single(t))
		}
		if rest != nil {
			rest(t)
		}
	}
}

func (c *compiler) table(e *ast.TableExpr) expression {
	var nodes []ast.Expr
	var keyed []bool
	for _, f := range e.Fields {
		if keyed = append(keyed, f.Key != nil); f.Key != nil {
			nodes = append(nodes, f.Key)
		}
		nodes = append(nodes, f.Value)
	}
	push, endsKeyed := c.list(nodes), len(keyed) > 0 && keyed[len(keyed)-1]
	shape := constructor{keyed: keyed, pairs: len(nodes) - len(keyed)}
	if shape.items = len(keyed) - shape.pairs; shape.items > 0 && !endsKeyed && isMultiple(nodes[len(nodes)-1]) {
		shape.items--
	}
	return func(t *Thread) Value {
		at, held := len(t.stack), len(t.held)
		if push(t); endsKeyed {
			t.resize(at + len(nodes))
		}
		var table *Table
		if t.rules.HashesTables {
			table = t.constructHashed(&shape, at)
		} else {
			table = t.constructOrdered(keyed, at)
		}
		t.release(held)
		t.stack = t.stack[:at]
		return table
	}
}
