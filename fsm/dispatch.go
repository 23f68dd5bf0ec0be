package fsm

import (
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/reply"
)

// begin prepares the machine's one call for an op.
func (m *Machine) begin(who client, resp3 bool, out *reply.Writer, how mode) *call {
	out.RESP3 = resp3
	m.call = call{machine: m, keys: m.keys, out: out, now: m.now.Wall, clock: m.now.Cluster, mode: how, client: who, replyLimit: out.Size() + maxReplyBytes}
	return &m.call
}

// runOp runs an op. If it has to wait it writes no reply, and what it wants is returned.
func (m *Machine) runOp(who client, op entry.Op, out *reply.Writer) (waitsFor *wants, steps int) {
	c := m.begin(who, op.RESP3, out, alone)
	start := out.Mark()
	if c.watching = op.Watching; op.Transaction {
		c.mode = inTransaction
		c.transaction(op)
	} else {
		c.dispatch(op.Commands[0])
	}
	if m.trial.open {
		c.closeTrial(start)
	}
	return c.wants, c.steps
}

func (c *call) dispatch(command entry.Command) {
	c.dispatchAs(c.machine.resolve(command.Args), command)
}

// dispatchAs takes the row that the command resolves to, which may be nil.
func (c *call) dispatchAs(row *Command, command entry.Command) {
	c.command, c.db, c.args = row, command.DB, command.Args
	switch c.refused = ""; {
	case c.command == nil || !c.command.Replicated():
		c.out.Error("ERR unknown command")
	case !c.command.Accepts(len(c.args)):
		c.out.Error(c.command.ArityError())
	case c.replyFull():
		c.meetLimit(errReplyTooLarge)
	case c.stepsLeft() < 0:
		c.meetLimit(c.machine.rules.tooMuchWork)
	case (c.mode == alone || c.mode == inScript) && c.command.Is(Grows) && !c.fits(c.command.growth(c.args)):
	default:
		start, size := c.out.Mark(), c.out.Size()
		switch rules := c.machine.rules; {
		case c.command.Is(NoScript) && rules.undoes && c.mode != puttingBack:
			c.runOnTrial()
		case c.command.undo != nil && rules.lastPopBytes > 0 && c.mode == alone:
			c.runPop()
		default:
			c.command.run(c)
		}
		if c.keys.Settle(); c.machine.trial.open && !c.command.Is(ReadOnly) {
			c.checkTrialMemory()
		}
		c.weighCommand(c.out.Size() - size)
		if c.replyFull() && c.command.Is(ReadOnly) {
			c.out.Rewind(start)
			c.refuseReply()
		}
	}
}

func (c *call) transaction(op entry.Op) {
	unchanged := !op.Watching || c.watchesUnchanged()
	c.machine.watches.drop(c.client)
	switch growth := c.growth(op.Commands); {
	case growth > 0 && !c.machine.hasRoom(growth):
		c.out.Error(errAborted + errOutOfMemory)
	case !unchanged:
		c.out.NullArray()
	default:
		if c.machine.rules.undoes {
			c.machine.openTrial()
		}
		c.out.Array(len(op.Commands))
		for _, command := range op.Commands {
			if c.dispatch(command); c.limitMet != "" && c.machine.trial.open {
				return
			}
		}
	}
}

// growth is checked once for a whole transaction, so that it is refused whole.
func (c *call) growth(commands []entry.Command) (bytes int64) {
	for _, command := range commands {
		if row := c.machine.resolve(command.Args); row != nil && row.Is(Grows) {
			bytes += row.growth(command.Args) + row.argumentCost*int64(max(len(command.Args)-2, 0))
		}
	}
	return bytes
}

// growth estimates what a command stores, to within the cost of one key.
func (c *Command) growth(args [][]byte) int64 {
	const elementCost = 8
	extra := max(len(args)-3, 0)
	if c.Keys.Last < 0 {
		return argumentBytes(args[1:]) + int64(extra/c.Keys.Step)*keyspace.ItemCost
	}
	return argumentBytes(args[1:]) + int64(extra)*elementCost
}

func argumentBytes(args [][]byte) (bytes int64) {
	for _, arg := range args {
		bytes += int64(len(arg)) + 1
	}
	return bytes
}

// ReadLocally answers the leading ReadOnly commands of ops from this node's state, which
// may be stale, and changes nothing. It returns how many it answered, and the steps that took.
func (m *Machine) ReadLocally(ops entry.Ops, now entry.Time, out *reply.Writer) (done, steps int) {
	var reader entry.OpReader
	for limit := out.Size() + runReplyBytes; len(ops) > 0 && out.Size() < limit && steps < runSteps; done++ {
		var op entry.Op
		if op, ops = reader.Next(ops); op.Transaction {
			break
		}
		if row := m.resolve(op.Commands[0].Args); row == nil || !row.Is(ReadOnly) {
			break
		}
		c := m.begin(client{}, op.RESP3, out, localRead)
		c.now, c.clock = now.Wall, max(now.Cluster, c.clock)
		c.dispatch(op.Commands[0])
		steps += m.rules.turnSteps(c.steps, 1)
	}
	return done, steps
}

// PutBacks returns the ops that undo op, a pop whose reply reached nobody; for any other op,
// none. A pop in a transaction stays done, since undoing a part would break the whole.
func PutBacks(op entry.Op, rendered []byte) (putBacks []entry.Ops) {
	if op.Transaction {
		return nil
	}
	command := op.Commands[0]
	row := table.Find(command.Args[0])
	if row == nil || row.undo == nil {
		return nil
	}
	replied := reply.Strings(rendered)
	if len(replied) == 0 {
		return nil
	}
	for _, args := range row.undo(command.Args, replied) {
		putBacks = append(putBacks, entry.Ops(nil).Append(entry.Op{Commands: []entry.Command{{DB: command.DB, Args: args}}}))
	}
	return putBacks
}
