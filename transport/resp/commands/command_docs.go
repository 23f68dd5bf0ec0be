package commands

import (
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/reply"
	"raftlist/transport/resp/commands/syntax"
)

func commandDocs(c *Call, args [][]byte) {
	if rows, ok := namedRows(c, args); ok {
		writeDocs(c.Out, slices.DeleteFunc(rows, func(row *command.Row) bool { return row == nil }))
	}
}

func writeDocs(out *reply.Writer, rows []*command.Row) {
	out.Map(len(rows))
	for _, row := range rows {
		arguments, _ := syntax.Parse(row.Syntax) // A test parses every row.
		out.BulkString(row.Name)
		out.Map(2 + countTrue(len(arguments) > 0, len(row.Subcommands) > 0))
		writeField(out, "summary", row.Summary)
		writeField(out, "group", row.Group)
		writeArguments(out, arguments)
		if len(row.Subcommands) > 0 {
			out.BulkString("subcommands")
			writeDocs(out, row.Subcommands)
		}
	}
}

// writeArguments writes the field "arguments", unless there are none.
func writeArguments(out *reply.Writer, arguments []syntax.Argument) {
	if len(arguments) == 0 {
		return
	}
	out.BulkString("arguments")
	out.Array(len(arguments))
	for _, argument := range arguments {
		flags := applying([]label{{"optional", argument.Optional}, {"multiple", argument.Multiple}})
		out.Map(3 + countTrue(argument.Token != "", len(flags) > 0))
		writeField(out, "name", argument.Name)
		writeField(out, "type", string(argument.Kind))
		if len(argument.Arguments) == 0 {
			writeField(out, "display_text", argument.Name)
		}
		if argument.Token != "" {
			writeField(out, "token", argument.Token)
		}
		if len(flags) > 0 {
			out.BulkString("flags")
			writeWords(out, flags)
		}
		writeArguments(out, argument.Arguments)
	}
}

func countTrue(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}
