package fsm

import (
	"encoding/binary"
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/fsm/wait"
)

// PollsSince is the first version in which a poll can take over the waiter that its connection's last one left in line.
const PollsSince entry.Version = 2

// idleWaiters is the internal command that takes a node and its connections, as one string of ids, and answers with a byte for each.
const (
	idleWaiters = "raftlist.idle"
	idBytes     = 8
)

func pollsModule(lines *wait.Lines) command.Module {
	run := func(c *command.Call) {
		var ids []uint64
		for rest := c.Args[1]; len(rest) >= idBytes; rest = rest[idBytes:] {
			ids = append(ids, binary.BigEndian.Uint64(rest))
		}
		var marks []byte
		for i := 1; i < len(ids); i++ {
			mark := byte('0')
			if lines.IsIdle(c, command.Client{Node: ids[0], Conn: ids[i]}) {
				mark = '1'
			}
			marks = append(marks, mark)
		}
		c.Out.Bulk(marks)
	}
	return command.Module{Rows: []*command.Row{{Name: idleWaiters, Arity: 2, Flags: command.Internal | command.ReadOnly, Since: PollsSince, Run: run}}}
}

// CanTakeOver reports whether the first of ops, which once had to wait, would do no more than wait in the same way if it had to again.
func CanTakeOver(ops entry.Ops) bool {
	op, _ := new(entry.OpReader).Next(ops)
	args := op.Commands[0].Args
	row := table.Resolve(args)
	return row.WaitsAfresh == nil || !row.WaitsAfresh(args)
}

// AskIdle returns a read that finds out which of a node's connections wait on keys that have nothing for them.
func AskIdle(node uint64, conns []uint64) entry.Ops {
	var ids []byte
	for _, id := range slices.Concat([]uint64{node}, conns) {
		ids = binary.BigEndian.AppendUint64(ids, id)
	}
	return entry.Ops(nil).Append(entry.Op{Commands: []entry.Command{{Args: [][]byte{[]byte(idleWaiters), ids}}}})
}

// FoundIdle reads the reply to AskIdle for so many connections. An error, or no reply at all, finds none idle.
func FoundIdle(rendered []byte, conns int) []bool {
	idle := make([]bool, conns)
	if len(rendered) > 0 && rendered[0] == '$' {
		for i, mark := range reply.Strings(rendered)[0] {
			idle[i] = mark == '1'
		}
	}
	return idle
}
