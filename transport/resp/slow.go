package resp

import (
	"slices"

	"raftlist/fsm/entry"
	"raftlist/transport/resp/commands"
)

// describe returns what SLOWLOG shows for the next ops, which were answered together, or nil if the client sent none of them.
// Nobody knows which of several commands took the time, so each becomes one argument: its name, and its own first argument.
func (r *round) describe(count int) (args [][]byte) {
	var reader entry.OpReader
	for _, s := range r.unanswered()[:count] {
		if s.private && !s.command.Has(commands.Commits) {
			continue
		}
		op, _ := reader.Next(r.ops[s.start:])
		if count == 1 && !op.Transaction {
			return op.Commands[0].Args
		}
		if op.Transaction {
			args = append(args, []byte("MULTI"))
		}
		for _, sent := range op.Commands {
			var brief []byte // Those past the ones that are shown are only counted.
			if len(args) < commands.SlowArguments {
				brief = briefly(sent.Args)
			}
			args = append(args, brief)
		}
		if op.Transaction {
			args = append(args, []byte("EXEC"))
		}
	}
	return args
}

func briefly(args [][]byte) []byte {
	if len(args) == 1 {
		return args[0]
	}
	return slices.Concat(args[0], []byte(" "), args[1][:min(len(args[1]), commands.SlowArgumentBytes-len(args[0])-1)])
}
