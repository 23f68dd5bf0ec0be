package fsm

import (
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/quota"
	"raftlist/fsm/reply"
	"raftlist/fsm/script"
)

const errAborted = "EXECABORT Transaction discarded because of: "

// begin prepares the machine's one call for an op.
func (m *Machine) begin(who command.Client, resp3 bool, out *reply.Writer, how command.Mode) *command.Call {
	out.RESP3 = resp3
	m.env.Begin(&m.call, &m.rules.Rules, m.now, who, out, how)
	return &m.call
}

// runOp runs an op. If it has to wait it writes no reply, and what it wants is returned.
func (m *Machine) runOp(who command.Client, op entry.Op, out *reply.Writer) (waitsFor *command.Wants, steps int) {
	c := m.begin(who, op.RESP3, out, command.Alone)
	start := out.Mark()
	m.quota.EndDrainedCarry()
	if c.Watching = op.Watching; op.Transaction {
		c.Mode = command.InTransaction
		m.runTransaction(c, op)
	} else {
		m.dispatch(c, op.Commands[0])
	}
	if m.trial.IsOpen() {
		m.closeTrial(c, start)
	}
	return c.Wants, c.Steps
}

func (m *Machine) dispatch(c *command.Call, sent entry.Command) {
	m.dispatchAs(c, m.resolve(sent.Args), sent)
}

// dispatchAs takes the row that the command resolves to, which may be nil.
func (m *Machine) dispatchAs(c *command.Call, row *command.Row, sent entry.Command) {
	c.Row, c.DB, c.Args = row, sent.DB, sent.Args
	switch c.Refused = ""; {
	case row == nil || !row.Replicated():
		c.Out.Error("ERR unknown command")
	case !row.Accepts(len(c.Args)):
		c.Out.Error(row.ArityError())
	case c.ReplyFull():
		c.MeetLimit(c.ReplyTooLarge())
	case c.StepsLeft() < 0:
		c.MeetLimit(m.rules.TooMuchWork)
	case (c.Mode == command.Alone || c.Mode == command.InScript) && row.Is(command.Grows) && !c.Fits(row.Growth(c.Args)):
	case row.Is(command.Lengthens) && !c.FitsBacklog(row.Growth(c.Args)):
	default:
		start, size, used := c.Out.Mark(), c.Out.Size(), m.quota.UsedBytes()
		switch {
		case row.Is(command.OnTrial) && m.rules.undoes && c.Mode != command.PuttingBack:
			m.runOnTrial(c)
		case row.PutBack != nil && m.rules.lastPopBytes > 0 && c.Mode == command.Alone:
			m.members.find(c.Client.Node).pops.run(c, m.rules.lastPopBytes)
		default:
			row.Run(c)
		}
		if m.keys.Settle(); m.trial.IsOpen() && !row.Is(command.ReadOnly) {
			if problem := m.trial.CheckWrite(); c.LimitMet == "" {
				c.LimitMet = problem
			}
		}
		if !row.Is(command.OnTrial) { // A script's commands come here by themselves.
			m.followMemory(used, row.Is(command.Write) && !row.Is(command.Grows))
		}
		c.WeighCommand(c.Out.Size() - size)
		if c.ReplyFull() && row.Is(command.ReadOnly) {
			c.Out.Rewind(start)
			c.RefuseReply()
		}
	}
}

func (m *Machine) runTransaction(c *command.Call, op entry.Op) {
	unchanged := !op.Watching || m.watches.Unchanged(c)
	m.watches.Drop(c.Client)
	switch growth := m.growth(op.Commands); {
	case growth > 0 && !m.quota.HasRoom(growth):
		c.NoteRefusal(quota.ErrOutOfMemory)
		c.Out.Error(errAborted + quota.ErrOutOfMemory)
	case !unchanged:
		c.Out.NullArray()
	default:
		if m.rules.undoes {
			m.trial.Open()
		}
		c.Out.Array(len(op.Commands))
		room := m.quota.MemoryLimit() - m.quota.UsedBytes()
		var stored int64
		for _, sent := range op.Commands {
			before := m.quota.DataBytes()
			if m.dispatch(c, sent); c.LimitMet != "" && m.trial.IsOpen() {
				return
			}
			if c.Row != nil && c.Row.Is(command.Grows) {
				stored += m.quota.DataBytes() - before
			}
		}
		if m.trial.IsOpen() {
			c.LimitMet = m.trial.JudgeTransaction(stored > max(room, 0))
		}
	}
}

// followMemory is Quota.Follow, in the versions that bound takes.
func (m *Machine) followMemory(usedBefore int64, exempt bool) {
	if m.rules.HoldsBacklog {
		m.quota.Follow(usedBefore, exempt)
	}
}

// growth is checked once for a whole transaction, so that it is refused whole. It leaves out what new keys cost.
func (m *Machine) growth(commands []entry.Command) (bytes int64) {
	for _, sent := range commands {
		if row := m.resolve(sent.Args); row != nil && row.Is(command.Grows) {
			bytes += row.Growth(sent.Args) + row.ArgumentCost*int64(max(len(sent.Args)-2, 0))
		}
	}
	return bytes
}

// runOnTrial runs a script, in a trial of its own unless it is part of a transaction's.
func (m *Machine) runOnTrial(c *command.Call) {
	m.trial.Open()
	m.trial.BeginScript()
	if c.Row.Run(c); c.LimitMet == "" {
		c.LimitMet = m.trial.JudgeScript()
	}
}

// closeTrial ends the op's trial. If that met a limit, the error replaces all that was replied since start.
func (m *Machine) closeTrial(c *command.Call, start reply.Mark) {
	if c.LimitMet == "" {
		m.trial.Keep()
		return
	}
	m.trial.Undo()
	c.NoteRefusal(c.LimitMet)
	m.keys.Settle()
	if c.Out.Rewind(start); c.Mode == command.InTransaction {
		c.Out.Error(errAborted + c.LimitMet)
	} else {
		c.Out.Error(c.LimitMet)
	}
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
		if row := m.resolve(op.Commands[0].Args); row == nil || !row.OnlyReads(op.Commands[0].Args) {
			break
		}
		c := m.begin(command.Client{}, op.RESP3, out, command.LocalRead)
		c.Now, c.Clock = now.Wall, max(now.Cluster, c.Clock)
		m.dispatch(c, op.Commands[0])
		steps += m.rules.turnSteps(c.Steps, 1)
	}
	return done, steps
}

// dispatcher is all that a script gets of the machine.
type dispatcher struct{ m *Machine }

func (d dispatcher) Resolve(args [][]byte) *command.Row { return d.m.resolve(args) }
func (d dispatcher) ScriptRules() *script.Rules         { return &d.m.rules.script }

func (d dispatcher) Dispatch(c *command.Call, row *command.Row, sent entry.Command) {
	if tracer := d.m.tracing.tracer; tracer != nil {
		tracer.TraceScript(sent)
	}
	d.m.dispatchAs(c, row, sent)
}
