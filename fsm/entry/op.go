package entry

import (
	"encoding/binary"
	"slices"
)

// Databases is the number of databases that SELECT chooses from.
const Databases = 16

// Command is a command's name and arguments, and the database it runs in.
type Command struct {
	DB   int
	Args [][]byte
}

// Op is what earns one reply: a command, or a transaction of any number.
type Op struct {
	RESP3       bool
	Transaction bool
	// Watching says that the connection had sent WATCH before this op. It lets the
	// machine tell watches in force from those that a failed UNWATCH left behind.
	Watching bool
	Commands []Command
}

const (
	flagRESP3 = 1 << iota
	flagTransaction
	flagWatching
	flagLimit
)

// Ops is a sequence of encoded ops.
type Ops []byte

// Append encodes op at the end, copying its arguments.
func (ops Ops) Append(op Op) Ops {
	ops = append(ops, byte(bit(op.RESP3)*flagRESP3|bit(op.Transaction)*flagTransaction|bit(op.Watching)*flagWatching))
	if op.Transaction {
		ops = binary.AppendUvarint(ops, uint64(len(op.Commands)))
	}
	for _, command := range op.Commands {
		ops = appendUints(ops, uint64(command.DB), uint64(len(command.Args)))
		for _, arg := range command.Args {
			ops = appendBytes(ops, arg)
		}
	}
	return ops
}

// Skip returns what follows the first n ops.
func (ops Ops) Skip(n int) Ops {
	c := cursor{rest: ops}
	for range n {
		c.skipOp()
	}
	return c.rest
}

// OpReader decodes ops into memory that it reuses.
type OpReader struct {
	commands []Command
	args     [][]byte
}

// Next decodes the first of ops, which came from Append or from a decoded batch, and so
// need no check. The op points into ops and is valid until the next call.
func (r *OpReader) Next(ops Ops) (op Op, rest Ops) {
	c := cursor{rest: ops}
	flags, commands := c.opHeader()
	r.commands, r.args = r.commands[:0], r.args[:0]
	for range commands {
		db, first := c.uint(), len(r.args)
		for range c.count() {
			r.args = append(r.args, c.bytes())
		}
		r.commands = append(r.commands, Command{int(db), slices.Clip(r.args[first:])})
	}
	return Op{flags&flagRESP3 != 0, flags&flagTransaction != 0, flags&flagWatching != 0, r.commands}, c.rest
}

func (c *cursor) opHeader() (flags uint64, commands int) {
	if flags = c.uint(); flags&flagTransaction != 0 {
		return flags, c.count()
	}
	return flags, 1
}

// skipOp checks an op by its lengths, without decoding it.
func (c *cursor) skipOp() {
	flags, commands := c.opHeader()
	if flags >= flagLimit {
		c.fail()
	}
	for range commands {
		db, args := c.uint(), c.count()
		if db >= Databases || args == 0 {
			c.fail()
		}
		for range args {
			c.bytes()
		}
	}
}

// ops reads a sequence of ops and checks all of it, so that a malformed entry is refused before any of it is applied.
func (c *cursor) ops() Ops {
	ops := c.bytes()
	inner := cursor{rest: ops}
	for len(inner.rest) > 0 {
		inner.skipOp()
	}
	if inner.failed {
		c.fail()
	}
	return ops
}
