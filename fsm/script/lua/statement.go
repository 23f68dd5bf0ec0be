package lua

import "github.com/yuin/gopher-lua/ast"

// flow is how a statement ended.
type flow uint8

const (
	onward flow = iota
	broke
	returned
	// tailCalled leaves a function and its arguments in place of results.
	tailCalled
)

type statement func(*Thread) flow

func (c *compiler) block(nodes []ast.Stmt) statement {
	defer c.forget(len(c.locals))
	return c.sequence(nodes)
}

// sequence charges each statement for all of its expressions before it runs.
func (c *compiler) sequence(nodes []ast.Stmt) statement {
	type step struct {
		run   statement
		cost  int
		place Place
	}
	steps, outer := make([]step, len(nodes)), c.cost
	for i, node := range nodes {
		c.cost = 0
		run := c.statement(node)
		steps[i] = step{run, c.cost, c.place(node)}
	}
	c.cost = outer
	return func(t *Thread) flow {
		for i := range steps {
			t.place = steps[i].place
			t.Spend(steps[i].cost)
			if ending := steps[i].run(t); ending != onward {
				return ending
			}
		}
		return onward
	}
}

func (c *compiler) statement(node ast.Stmt) statement {
	c.enter(node)
	defer c.leave()
	switch s := node.(type) {
	case *ast.LocalAssignStmt:
		return c.local(s)
	case *ast.AssignStmt:
		return c.assignment(s.Lhs, s.Rhs)
	case *ast.FuncDefStmt:
		target := s.Name.Func
		if target == nil {
			target = &ast.AttrGetExpr{Object: s.Name.Receiver, Key: &ast.StringExpr{Value: s.Name.Method}}
			s.Func.ParList.Names = append([]string{"self"}, s.Func.ParList.Names...)
		}
		return c.assignment([]ast.Expr{target}, []ast.Expr{s.Func})
	case *ast.FuncCallStmt:
		call := c.expression(s.Expr)
		return func(t *Thread) flow {
			call(t)
			return onward
		}
	case *ast.DoBlockStmt:
		return c.block(s.Stmts)
	case *ast.IfStmt:
		condition, then, otherwise := c.expression(s.Condition), c.block(s.Then), c.block(s.Else)
		return func(t *Thread) flow {
			if Truthy(condition(t)) {
				return then(t)
			}
			return otherwise(t)
		}
	case *ast.ReturnStmt:
		return c.returning(s)
	case *ast.BreakStmt:
		if !c.inLoop {
			c.fail(s, "no loop to break")
		}
		return func(*Thread) flow { return broke }
	}
	return c.loop(node)
}

func (c *compiler) returning(s *ast.ReturnStmt) statement {
	var push pusher
	ending := returned
	if len(s.Exprs) == 1 && isMultiple(s.Exprs[0]) {
		if call, ok := s.Exprs[0].(*ast.FuncCallExpr); ok {
			push, ending = c.callee(call), tailCalled
		}
	}
	if push == nil {
		push = c.list(s.Exprs)
	}
	return func(t *Thread) flow {
		at := len(t.stack)
		push(t)
		if ending == tailCalled {
			// A native function runs within its caller, whose line its errors give.
			if function, ok := t.stack[at].(*Function); ok && function.native != nil {
				t.call(at)
				t.results = at
				return returned
			}
		}
		t.results = at
		return ending
	}
}

func (c *compiler) local(s *ast.LocalAssignStmt) statement {
	// "local function f" sees itself. The parser gives only that form a last line.
	if len(s.Exprs) == 1 && s.LastLine() != 0 {
		v, function := c.declare(s, s.Names...)[0], c.expression(s.Exprs[0])
		return func(t *Thread) flow {
			t.declare(v, nil)
			t.assign(v, function(t))
			return onward
		}
	}
	if len(s.Names) == 1 && isCalculation(s.Exprs) {
		calculation := c.operand(s.Exprs[0])
		return calculateInto(c.declare(s, s.Names...)[0], calculation, (*Thread).declare)
	}
	push := c.list(s.Exprs)
	variables := c.declare(s, s.Names...)
	return func(t *Thread) flow {
		at := len(t.stack)
		push(t)
		t.declareAll(variables, at)
		return onward
	}
}

// declareAll pops the values from a position on into new variables.
func (t *Thread) declareAll(variables []*variable, at int) {
	t.resize(at + len(variables))
	for i, v := range variables {
		t.declare(v, t.stack[at+i])
	}
	t.stack = t.stack[:at]
}

func (t *Thread) assign(v *variable, value Value) {
	if v.shared {
		t.stack[t.base+v.slot].(*cell).value = value
	} else {
		t.stack[t.base+v.slot] = value
	}
}

// A target stores a value. The tables and keys of an assignment's targets are on the stack from a position on.
type target func(t *Thread, at int, value Value)

func (c *compiler) assignment(left, right []ast.Expr) statement {
	if v := c.ownVariable(left[0]); v != nil && len(left) == 1 && isCalculation(right) {
		return calculateInto(v, c.operand(right[0]), (*Thread).assign)
	}
	var operands []ast.Expr
	targets := make([]target, len(left))
	for i, node := range left {
		switch e := node.(type) {
		case *ast.IdentExpr:
			targets[i] = c.variableTarget(e)
		case *ast.AttrGetExpr:
			offset, origin := len(operands), c.origin(e.Object)
			operands = append(operands, e.Object, e.Key)
			targets[i] = func(t *Thread, at int, value Value) { t.store(t.stack[at+offset], t.stack[at+offset+1], value, origin) }
		default:
			c.fail(node, "syntax error")
		}
	}
	count := len(operands)
	push := c.list(append(operands, right...))
	return func(t *Thread) flow {
		at := len(t.stack)
		push(t)
		t.resize(at + count + len(targets))
		for i := len(targets) - 1; i >= 0; i-- {
			targets[i](t, at, t.stack[at+count+i])
		}
		t.stack = t.stack[:at]
		return onward
	}
}

func (c *compiler) variableTarget(e *ast.IdentExpr) target {
	v := c.resolve(e.Value)
	if v == nil {
		return func(t *Thread, _ int, _ Value) { t.Fail(errReadOnly) }
	}
	if v.owner == c.proto {
		return func(t *Thread, _ int, value Value) { t.assign(v, value) }
	}
	find := c.cellOf(e, v)
	return func(t *Thread, _ int, value Value) { find(t).value = value }
}
