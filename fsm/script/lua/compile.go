package lua

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// Chunk is a compiled source. It never changes, so any number of runs may share it.
type Chunk struct {
	main *prototype
	// loadedBytes is the memory that it takes of the run that compiled it, if one did.
	loadedBytes int
}

// Function returns the chunk as a function, for one run.
func (c *Chunk) Function() *Function { return &Function{proto: c.main} }

// prototype is a compiled function. It never changes.
type prototype struct {
	parameters []*variable
	variadic   bool
	// arg is the variable that Lua 5.1 declares for "...", if it is used. Its value is nil unless fillsArg.
	arg      *variable
	fillsArg bool
	slots    int
	// levels is how deep its syntax is nested.
	levels int
	chunk  *Chunk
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
	used   bool
}

// compiler turns a syntax tree into Go closures.
type compiler struct {
	source *string
	chunk  *Chunk
	rules  *Rules
	// visible has the variables of each name, the innermost last.
	visible map[string][]*variable
	nesting int
	// cost counts the nodes compiled since the current statement began.
	cost int
	// numberOperations is what is left for parsing numbers.
	numberOperations int
	scope
}

// scope is the function being compiled.
type scope struct {
	proto            *prototype
	locals           []*variable
	inLoop, usesDots bool
	// outerNesting is the nesting at which it began.
	outerNesting int
}

type syntaxError struct {
	text string
	// atLimit marks a source that Lua itself might accept.
	atLimit bool
}

func (e syntaxError) Error() string { return e.text }

// Compile compiles a source for runs under some rules. It never panics.
func Compile(name, source string, rules *Rules) (*Chunk, error) {
	if len(source) > MaxSourceBytes {
		return nil, syntaxError{fmt.Sprintf("%s: the source is longer than %d KiB", name, MaxSourceBytes>>10), true}
	}
	// The parser has no recursion, and returns its panics as errors.
	statements, err := parse.Parse(strings.NewReader(source), name)
	if problem, ok := errors.AsType[*parse.Error](err); ok && problem.Pos.Line == parse.EOF {
		return nil, fmt.Errorf("%s:%d: %s near '<eof>'", name, 1+strings.Count(source, "\n"), problem.Message)
	} else if ok {
		return nil, fmt.Errorf("%s:%d: %s near '%.80s'", name, problem.Pos.Line, problem.Message, problem.Token)
	} else if err != nil {
		return nil, fmt.Errorf("%s: syntax error", name)
	}
	return compileTree(name, statements, rules, CompileOperations(len(source)))
}

func compileTree(name string, statements []ast.Stmt, rules *Rules, numberOperations int) (chunk *Chunk, err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case syntaxError:
			err = caught
		default:
			// A fault of the compiler would otherwise stop every node, on every replay.
			err = syntaxError{name + ": the source met a fault in the compiler; please report it", true}
		}
	}()
	c := compiler{source: &name, chunk: &Chunk{}, rules: rules, visible: map[string][]*variable{}, numberOperations: numberOperations}
	c.chunk.main = c.prototype(&ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: statements})
	return c.chunk, nil
}

func (c *compiler) place(node ast.PositionHolder) Place { return Place{c.source, node.Line()} }

func (c *compiler) fail(node ast.PositionHolder, message string) {
	panic(syntaxError{text: c.place(node).prefix() + message})
}

func (c *compiler) failAtLimit(node ast.PositionHolder, message string) {
	panic(syntaxError{text: c.place(node).prefix() + message, atLimit: true})
}

func (c *compiler) enter(node ast.PositionHolder) {
	c.cost++
	if c.nesting++; c.nesting > maxNesting {
		c.failAtLimit(node, "chunk has too many syntax levels")
	}
	c.proto.levels = max(c.proto.levels, c.nesting-c.outerNesting)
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
		all[len(all)-1].used = true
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
	outer, proto := c.scope, &prototype{variadic: e.ParList.HasVargs, chunk: c.chunk}
	c.scope = scope{proto: proto, outerNesting: c.nesting}
	proto.parameters = c.declare(e, e.ParList.Names...)
	var arg *variable
	if proto.variadic && c.rules.Complete && outer.proto != nil {
		arg = c.declare(e, "arg")[0]
	}
	if proto.body = c.block(e.Stmts); arg != nil && arg.used {
		proto.arg, proto.fillsArg = arg, !c.usesDots
	}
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
		function := &Function{fetchedAt: t.now(), proto: proto, upvalues: make([]*cell, len(cells))}
		for i, find := range cells {
			function.upvalues[i] = find(t)
		}
		return function
	}
}
