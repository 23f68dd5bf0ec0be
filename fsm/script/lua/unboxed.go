package lua

import "github.com/yuin/gopher-lua/ast"

// Go allocates to make a Value of a number, which takes longer than any arithmetic. So numbers pass between operators,
// and stay in local variables, without a box until other code reads them. They are charged as if they had one.

// unboxed stands for a number that is kept elsewhere: beside it in an operand's result, or in Thread.numbers for a
// variable's slot. No script ever sees it.
type unboxed struct{}

func (unboxed) typeName() string { return "number" }

func isUnboxed(v Value) bool {
	_, is := v.(unboxed)
	return is
}

// An operand is an expression that gives a number and unboxed, or else any other value.
type operand func(*Thread) (Number, Value)

func unbox(v Value) (Number, Value) {
	if n, ok := v.(Number); ok {
		return n, unboxed{}
	}
	return 0, v
}

func box(n Number, v Value) Value {
	if isUnboxed(v) {
		return n.Value()
	}
	return v
}

// smallIntegers are boxed once, since most indexes, lengths and counts are among them.
var smallIntegers = func() (all [1024]Value) {
	for i := range all {
		all[i] = Number(i)
	}
	return all
}()

// Value boxes a number, without allocating if it is a small positive integer.
func (n Number) Value() Value {
	if n > 0 && n < Number(len(smallIntegers)) && Number(int(n)) == n {
		return smallIntegers[int(n)]
	}
	return n
}

func (c *compiler) operand(node ast.Expr) operand { return c.term(node).fastest() }

func (c *compiler) term(node ast.Expr) term {
	if e, ok := node.(*ast.ArithmeticOpExpr); ok {
		c.enter(node)
		defer c.leave()
		return c.arithmetic(e)
	}
	value := c.expression(node)
	if _, ok := node.(*ast.NumberExpr); ok {
		n := value(nil).(Number)
		return term{func(*Thread) (Number, Value) { return n, unboxed{} }, &formula{constant: n}}
	}
	if v := c.ownVariable(node); v != nil {
		return term{func(t *Thread) (Number, Value) {
			if slot := t.base + v.slot; isUnboxed(t.stack[slot]) {
				return t.numbers[slot], unboxed{}
			}
			return unbox(t.local(v))
		}, &formula{variable: v}}
	}
	return term{stepwise: func(t *Thread) (Number, Value) { return unbox(value(t)) }}
}

// ownVariable returns the variable that an expression names, if it belongs to the function being compiled.
func (c *compiler) ownVariable(node ast.Expr) *variable {
	if e, ok := node.(*ast.IdentExpr); ok {
		if v := c.resolve(e.Value); v != nil && v.owner == c.proto {
			return v
		}
	}
	return nil
}

func (c *compiler) arithmetic(e *ast.ArithmeticOpExpr) term {
	left, right, from := c.term(e.Lhs), c.term(e.Rhs), &origins{c.origin(e.Lhs), c.origin(e.Rhs)}
	op, place := new(operators[e.Operator]), c.place(e)
	c.cost += op.operations
	if left.formula == nil || right.formula == nil || op.symbol == '^' {
		return term{stepwise: op.over(left.fastest(), right.fastest(), from, place)}
	}
	// Only the whole formula is tried, so that the time lost on one that fails stays in proportion to its cost.
	return term{op.over(left.stepwise, right.stepwise, from, place), &formula{
		symbol: op.symbol, left: left.formula, right: right.formula,
		operators: left.formula.operators + right.formula.operators + 1, place: place,
	}}
}

func (op *operator) over(left, right operand, from *origins, place Place) operand {
	return func(t *Thread) (Number, Value) {
		x, a := left(t)
		held := t.holdOperand(a)
		y, b := right(t)
		t.release(held)
		if t.place = place; isUnboxed(a) && isUnboxed(b) {
			t.Overhead(boxOverhead)
			return op.apply(x, y), a
		}
		return unbox(t.arithmetic(op, box(x, a), box(y, b), from))
	}
}

func (c *compiler) relation(e *ast.RelationalOpExpr) expression {
	left, right, compare, place := c.operand(e.Lhs), c.operand(e.Rhs), new(comparisons[e.Operator]), c.place(e)
	return func(t *Thread) Value {
		x, a := left(t)
		held := t.holdOperand(a)
		y, b := right(t)
		t.release(held)
		if t.place = place; isUnboxed(a) && isUnboxed(b) {
			return Bool(compare.numbers(x, y))
		}
		return Bool(compare.values(t, box(x, a), box(y, b)))
	}
}

// local reads a variable of the running function.
func (t *Thread) local(v *variable) Value {
	slot := t.base + v.slot
	if v.shared {
		return t.stack[slot].(*cell).value
	} else if isUnboxed(t.stack[slot]) {
		t.stack[slot] = t.numbers[slot].Value()
	}
	return t.stack[slot]
}

// setNumber sets a variable that is not shared.
func (t *Thread) setNumber(v *variable, n Number) {
	slot := t.base + v.slot
	for len(t.numbers) <= slot {
		t.numbers = append(t.numbers, 0)
	}
	if t.numbers[slot] = n; !isUnboxed(t.stack[slot]) {
		t.stack[slot] = unboxed{}
	}
}

// isCalculation reports whether a list is one arithmetic expression.
func isCalculation(nodes []ast.Expr) bool {
	if len(nodes) != 1 {
		return false
	}
	_, is := nodes[0].(*ast.ArithmeticOpExpr)
	return is
}

// calculateInto is the statement that sets a variable to a calculation. A result that needs a box is left to store.
func calculateInto(v *variable, calculation operand, store func(*Thread, *variable, Value)) statement {
	return func(t *Thread) flow {
		if n, value := calculation(t); isUnboxed(value) && !v.shared {
			t.countPushes(1)
			t.setNumber(v, n)
		} else {
			top := len(t.stack)
			t.push(box(n, value))
			store(t, v, t.stack[top])
			t.stack = t.stack[:top]
		}
		return onward
	}
}
