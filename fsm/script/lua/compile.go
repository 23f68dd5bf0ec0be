package lua

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// prototype is a compiled function. It never changes.
type prototype struct {
	parameters []*variable
	variadic   bool
	slots      int
	// captures are the variables of outer functions that it uses.
	captures []*variable
	body     statement
}

// variable is a local variable. Whether it is shared is known only once its scope is compiled.
type variable struct {
	name   string
	owner  *prototype
	slot   int
	shared bool
}

// compiler turns a syntax tree into Go closures.
type compiler struct {
	source *string
	// visible has the variables of each name, the innermost last.
	visible map[string][]*variable
	nesting int
	// cost counts the nodes compiled since the current statement began.
	cost int
	// numberSteps is what is left for parsing numbers.
	numberSteps int
	scope
}

// scope is the function being compiled.
type scope struct {
	proto  *prototype
	locals []*variable
	inLoop bool
}

type syntaxError struct{ error }

// Compile returns source as a function, which any number of runs may share.
func Compile(name, source string) (function *Function, err error) {
	if len(source) > MaxSourceBytes {
		return nil, fmt.Errorf("%s: the source is longer than %d KiB", name, MaxSourceBytes>>10)
	}
	chunk, err := parse.Parse(strings.NewReader(source), name)
	if problem, ok := errors.AsType[*parse.Error](err); ok && problem.Pos.Line == parse.EOF {
		return nil, fmt.Errorf("%s:%d: %s near '<eof>'", name, 1+strings.Count(source, "\n"), problem.Message)
	} else if ok {
		return nil, fmt.Errorf("%s:%d: %s near '%.80s'", name, problem.Pos.Line, problem.Message, problem.Token)
	} else if err != nil {
		return nil, fmt.Errorf("%s: syntax error", name)
	}
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case syntaxError:
			err = caught.error
		default:
			panic(caught)
		}
	}()
	c := compiler{source: &name, visible: map[string][]*variable{}, numberSteps: CompileSteps(len(source))}
	return &Function{proto: c.prototype(&ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: chunk})}, nil
}

func (c *compiler) place(node ast.PositionHolder) Place { return Place{c.source, node.Line()} }

func (c *compiler) fail(node ast.PositionHolder, message string) {
	panic(syntaxError{errors.New(c.place(node).prefix() + message)})
}

func (c *compiler) enter(node ast.PositionHolder) {
	c.cost++
	if c.nesting++; c.nesting > maxNesting {
		c.fail(node, "chunk has too many syntax levels")
	}
}

func (c *compiler) leave() { c.nesting-- }

func (c *compiler) declare(node ast.PositionHolder, names ...string) (declared []*variable) {
	for _, name := range names {
		if len(c.locals) == maxLocals {
			c.fail(node, "function has more than 200 local variables")
		}
		v := &variable{name: name, owner: c.proto, slot: len(c.locals)}
		c.locals, c.visible[name], declared = append(c.locals, v), append(c.visible[name], v), append(declared, v)
	}
	c.proto.slots = max(c.proto.slots, len(c.locals))
	return declared
}

// forget ends the scope of all but the first count locals.
func (c *compiler) forget(count int) {
	for _, v := range c.locals[count:] {
		c.visible[v.name] = c.visible[v.name][:len(c.visible[v.name])-1]
	}
	c.locals = c.locals[:count]
}

// resolve returns the variable with a name, or nil for a global.
func (c *compiler) resolve(name string) *variable {
	if all := c.visible[name]; len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

// cellOf returns the way to a variable's cell, and so makes it shared.
func (c *compiler) cellOf(node ast.PositionHolder, v *variable) func(*Thread) *cell {
	if v.shared = true; v.owner == c.proto {
		return func(t *Thread) *cell { return t.stack[t.base+v.slot].(*cell) }
	}
	i := slices.Index(c.proto.captures, v)
	if i < 0 {
		if i = len(c.proto.captures); i == maxUpvalues {
			c.fail(node, "function has more than 60 upvalues")
		}
		c.proto.captures = append(c.proto.captures, v)
	}
	return func(t *Thread) *cell { return t.function.upvalues[i] }
}

func (c *compiler) prototype(e *ast.FunctionExpr) *prototype {
	outer, proto := c.scope, &prototype{variadic: e.ParList.HasVargs}
	c.scope = scope{proto: proto}
	proto.parameters = c.declare(e, e.ParList.Names...)
	proto.body = c.block(e.Stmts)
	c.forget(0)
	c.scope = outer
	return proto
}

func (c *compiler) closure(e *ast.FunctionExpr) expression {
	proto := c.prototype(e)
	var cells []func(*Thread) *cell
	for _, v := range proto.captures {
		cells = append(cells, c.cellOf(e, v))
	}
	return func(t *Thread) Value {
		t.Allocate(functionBytes + len(cells)*valueBytes)
		function := &Function{proto: proto, upvalues: make([]*cell, len(cells))}
		for i, find := range cells {
			function.upvalues[i] = find(t)
		}
		return function
	}
}
