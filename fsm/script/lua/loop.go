package lua

import "github.com/yuin/gopher-lua/ast"

func (c *compiler) loop(node ast.Stmt) statement {
	defer c.forget(len(c.locals))
	defer func(outer bool) { c.inLoop = outer }(c.inLoop)
	c.inLoop = true
	switch s := node.(type) {
	case *ast.WhileStmt:
		condition, body, cost := c.expression(s.Condition), c.sequence(s.Stmts), c.cost
		return func(t *Thread) flow {
			ending := onward
			for ending == onward && Truthy(condition(t)) {
				t.Spend(cost)
				ending = body(t)
			}
			return ending.afterLoop()
		}
	case *ast.RepeatStmt:
		body, condition, cost := c.sequence(s.Stmts), c.expression(s.Condition), c.cost
		return func(t *Thread) flow {
			ending := body(t)
			for ending == onward && !Truthy(condition(t)) {
				t.Spend(cost)
				ending = body(t)
			}
			return ending.afterLoop()
		}
	case *ast.NumberForStmt:
		return c.numericFor(s)
	case *ast.GenericForStmt:
		return c.genericFor(s)
	}
	c.fail(node, "Lua 5.1 has no goto")
	return nil
}

func (f flow) afterLoop() flow {
	if f == broke {
		return onward
	}
	return f
}

func (c *compiler) numericFor(s *ast.NumberForStmt) statement {
	first, last, stride := c.expression(s.Init), c.expression(s.Limit), constant(Number(1))
	if s.Step != nil {
		stride = c.expression(s.Step)
	}
	v, body := c.declare(s, s.Name)[0], c.sequence(s.Stmts)
	return func(t *Thread) flow {
		i, limit, step := t.loopNumber(first, "initial value"), t.loopNumber(last, "limit"), t.loopNumber(stride, "step")
		ending := onward
		for ; ending == onward && (step > 0 && i <= limit || step <= 0 && i >= limit); i += step {
			t.Spend(1)
			t.Overhead(boxOverhead)
			if v.shared {
				t.declare(v, i)
			} else {
				t.setNumber(v, i)
			}
			ending = body(t)
		}
		return ending.afterLoop()
	}
}

func (t *Thread) loopNumber(e expression, role string) Number {
	n, ok := t.ToNumber(e(t))
	if !ok {
		t.Fail("'for' " + role + " must be a number")
	}
	return n
}

func (c *compiler) genericFor(s *ast.GenericForStmt) statement {
	push, variables, body := c.list(s.Exprs), c.declare(s, s.Names...), c.sequence(s.Stmts)
	return func(t *Thread) flow {
		at := len(t.stack)
		push(t)
		t.resize(at + 3)
		iterator, state, control := t.stack[at], t.stack[at+1], t.stack[at+2]
		t.stack = t.stack[:at]
		held := len(t.held)
		t.Hold(iterator, state, control)
		ending := onward
		for ending == onward {
			t.Push(iterator, state, control)
			t.call(at)
			t.resize(at + len(variables))
			control = t.stack[at]
			t.held[held+2] = control
			if t.declareAll(variables, at); control == nil {
				break
			}
			ending = body(t)
		}
		t.release(held)
		return ending.afterLoop()
	}
}
