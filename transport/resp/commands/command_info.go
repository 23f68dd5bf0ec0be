package commands

import (
	"fmt"
	"slices"
	"strings"

	"raftlist/fsm"
	"raftlist/fsm/command"
	"raftlist/fsm/glob"
	"raftlist/fsm/reply"
)

// maxCommandNames keeps a short request from asking for gigabytes of descriptions.
const maxCommandNames = 4096

func commandCount(c *Call, _ [][]byte) { c.Out.Int(int64(len(fsm.Commands().All()))) }

func commandList(c *Call, args [][]byte) {
	commands := c.Node.Public()
	if len(args) > 2 {
		if len(args) != 5 || keyword(args[2]) != "filterby" || !slices.Contains([]string{"module", "aclcat", "pattern"}, keyword(args[3])) {
			c.Out.Error(errSyntax)
			return
		}
		by, value := keyword(args[3]), strings.ToLower(string(args[4]))
		pattern := glob.New(value)
		commands = slices.DeleteFunc(commands, func(command *Command) bool {
			matches := by == "pattern" && pattern.Match(command.Name) || by == "aclcat" && slices.Contains(categories(command.Row), "@"+value)
			return !matches
		})
	}
	c.Out.Array(len(commands))
	for _, command := range commands {
		c.Out.BulkString(command.Name)
	}
}

// namedRows returns the rows that follow a subcommand, with nil for an unknown name, or all rows if none is named.
func namedRows(c *Call, args [][]byte) (rows []*command.Row, ok bool) {
	if len(args) <= 2 {
		return fsm.Commands().All(), true
	}
	if len(args[2:]) > maxCommandNames {
		c.Out.Error(fmt.Sprintf("ERR name at most %d commands, or none to get all", maxCommandNames))
		return nil, false
	}
	known := map[string]*command.Row{}
	for _, command := range c.Node.public {
		known[command.Name] = command.Row
	}
	for _, name := range args[2:] {
		rows = append(rows, known[keyword(name)])
	}
	return rows, true
}

func commandInfo(c *Call, args [][]byte) {
	if rows, ok := namedRows(c, args); ok {
		c.Out.Array(len(rows))
		for _, row := range rows {
			writeCommandInfo(c.Out, row)
		}
	}
}

func writeCommandInfo(out *reply.Writer, row *command.Row) {
	if row == nil {
		out.Null()
		return
	}
	out.Array(10)
	out.BulkString(row.Name)
	out.Int(int64(row.Arity))
	writeWords(out, flagNames(row))
	out.Int(int64(row.Keys.First))
	out.Int(int64(row.Keys.Last))
	out.Int(int64(row.Keys.Step))
	writeWords(out, categories(row))
	writeWords(out, nil) // Tips are for clients of a sharded cluster.
	writeKeySpecs(out, row)
	if len(row.Subcommands) == 0 {
		out.Set(0)
		return
	}
	out.Array(len(row.Subcommands))
	for _, sub := range row.Subcommands {
		writeCommandInfo(out, sub)
	}
}

func writeWords(out *reply.Writer, words []string) {
	out.Set(len(words))
	for _, word := range words {
		out.Status(word)
	}
}

// label is a word that may apply to a command.
type label struct {
	word    string
	applies bool
}

func applying(labels []label) (words []string) {
	for _, l := range labels {
		if l.applies {
			words = append(words, l.word)
		}
	}
	return words
}

func flagNames(row *command.Row) []string {
	return applying([]label{
		{"write", row.Is(command.Write)}, {"readonly", row.Is(command.ReadOnly)}, {"denyoom", row.Is(command.Grows)}, {"admin", row.Is(command.Admin)},
		{"pubsub", row.Group == "pubsub"}, {"blocking", row.Is(command.Blocking)}, {"fast", row.Is(command.Fast)}, {"movablekeys", row.Keys.Movable()},
	})
}

func categories(row *command.Row) []string {
	return applying([]label{
		{"@keyspace", row.Group == "generic"}, {"@read", row.Is(command.ReadOnly)}, {"@write", row.Is(command.Write)},
		{"@list", row.Group == "list" || row.Group == "queue"}, {"@string", row.Group == "string"}, {"@stream", row.Group == "stream"}, {"@admin", row.Is(command.Admin)},
		{"@fast", row.Is(command.Fast)}, {"@slow", !row.Is(command.Fast)}, {"@blocking", row.Is(command.Blocking)},
		{"@connection", row.Group == "connection"}, {"@transaction", row.Group == "transactions"}, {"@pubsub", row.Group == "pubsub"},
	})
}

// search is one half of a key specification.
type search struct {
	kind string
	// keyword, if there is one, comes before the fields.
	keyword string
	fields  []string
	values  []int
}

func writeKeySpecs(out *reply.Writer, row *command.Row) {
	var specs [][2]search
	from := func(index int) search { return search{kind: "index", fields: []string{"index"}, values: []int{index}} }
	span := func(last, step, limit int) search {
		return search{kind: "range", fields: []string{"lastkey", "keystep", "limit"}, values: []int{last, step, limit}}
	}
	if keys := row.Keys; keys.First != 0 {
		if keys.Last > 0 {
			keys.Last -= keys.First
		}
		specs = append(specs, [2]search{from(keys.First), span(keys.Last, keys.Step, 0)})
	}
	if at := row.Keys.CountAt; at != 0 {
		specs = append(specs, [2]search{from(at), {kind: "keynum", fields: []string{"keynumidx", "firstkey", "keystep"}, values: []int{0, 1, 1}}})
	}
	if keys := row.Keys; keys.Keyword != "" {
		specs = append(specs, [2]search{{"keyword", keys.Keyword, []string{"startfrom"}, []int{keys.KeywordFrom}}, span(-1, 1, 2)})
	}
	out.Set(len(specs))
	for _, spec := range specs {
		out.Map(3)
		out.BulkString("flags")
		writeWords(out, applying([]label{{"RW", row.Is(command.Write)}, {"RO", !row.Is(command.Write)}}))
		spec[0].write(out, "begin_search")
		spec[1].write(out, "find_keys")
	}
}

func (s search) write(out *reply.Writer, name string) {
	out.BulkString(name)
	out.Map(2)
	writeField(out, "type", s.kind)
	out.BulkString("spec")
	if s.keyword == "" {
		out.Map(len(s.fields))
	} else {
		out.Map(1 + len(s.fields))
		writeField(out, "keyword", s.keyword)
	}
	for i, field := range s.fields {
		out.BulkString(field)
		out.Int(int64(s.values[i]))
	}
}

func writeField(out *reply.Writer, name, value string) {
	out.BulkString(name)
	out.BulkString(value)
}

func commandGetKeys(c *Call, args [][]byte) {
	args = args[2:]
	switch found, _ := c.Node.Resolve(args); {
	case found == nil:
		c.Out.Error("ERR Invalid command specified")
	case found.Keys.None():
		c.Out.Error("ERR The command has no key arguments")
	case !found.Accepts(len(args)):
		c.Out.Error("ERR Invalid number of arguments specified for command")
	default:
		keys := found.Keys.Of(args)
		if len(keys) == 0 {
			c.Out.Error("ERR Invalid arguments specified for command")
			return
		}
		c.Out.Array(len(keys))
		for _, key := range keys {
			c.Out.Bulk(key)
		}
	}
}
