package commands

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"raftlist/fsm"
	"raftlist/fsm/command"
)

// Command is a command or subcommand as this node serves it.
type Command struct {
	*command.Row
	Stats Stats

	behaviour
	subcommands map[string]*Command
}

// Has reports whether the command has any of traits.
func (c *Command) Has(traits Traits) bool { return c.traits&traits != 0 }

// Database returns the database that a connection is in after the command, given the one before.
func (c *Command) Database(args [][]byte, before int) int {
	if c.database != nil {
		if db, ok := c.database(args); ok {
			return db
		}
	}
	return before
}

// Table is the commands of one node.
type Table struct {
	byDescription map[*command.Row]*Command
	// public has the commands and subcommands that clients may send, by name.
	public []*Command
}

// NewTable joins the state machine's descriptions with this package's behaviours.
func NewTable() *Table {
	t, byName := &Table{byDescription: map[*command.Row]*Command{}}, behaviours()
	for _, described := range fsm.Commands().All() {
		parent := &Command{Row: described, behaviour: byName[described.Name], subcommands: map[string]*Command{}}
		for _, sub := range described.Subcommands {
			_, name, _ := strings.Cut(sub.Name, "|")
			parent.subcommands[name] = &Command{Row: sub, behaviour: byName[sub.Name]}
		}
		if sub := parent.subcommands["help"]; sub != nil {
			sub.run = help(described)
		}
		t.byDescription[described] = parent
		t.public = slices.AppendSeq(append(t.public, parent), maps.Values(parent.subcommands))
	}
	slices.SortFunc(t.public, func(a, b *Command) int { return strings.Compare(a.Name, b.Name) })
	return t
}

// Public returns the commands and subcommands that clients may send, by name.
func (t *Table) Public() []*Command { return slices.Clone(t.public) }

// Find returns a command for a connection to send on its own behalf. An internal one keeps no statistics.
func (t *Table) Find(name string) *Command {
	described := fsm.Commands().Find([]byte(name))
	if command := t.byDescription[described]; command != nil {
		return command
	}
	return &Command{Row: described}
}

// Resolve returns the command or subcommand that a client means, or else the error for it.
func (t *Table) Resolve(args [][]byte) (command *Command, problem string) {
	command = t.byDescription[fsm.Commands().Find(args[0])]
	if command == nil {
		return nil, unknownCommand(args)
	}
	if len(command.Subcommands) == 0 || len(args) == 1 {
		return command, ""
	}
	if sub := command.subcommands[keyword(args[1])]; sub != nil {
		return sub, ""
	}
	return nil, unknownSubcommand(command.Name, args[1])
}

func unknownSubcommand(parent string, name []byte) string {
	return fmt.Sprintf("ERR unknown subcommand '%s'. Try %s HELP.", clip(name, quotedBytes), strings.ToUpper(parent))
}

func unknownCommand(args [][]byte) string {
	var quoted []byte
	for _, arg := range args[1:] {
		if len(quoted) >= quotedBytes {
			break
		}
		quoted = fmt.Appendf(quoted, "'%s' ", clip(arg, quotedBytes-len(quoted)))
	}
	text := fmt.Sprintf("ERR unknown command '%s'", clip(args[0], quotedBytes))
	if len(args) > 1 {
		text += ", with args beginning with: " + string(quoted)
	}
	return text
}

// StartsHTTP reports whether the name of an unknown command is really part of an HTTP request.
func StartsHTTP(name []byte) bool { return keyword(name) == "post" || keyword(name) == "host:" }

func help(parent *command.Row) handler {
	return func(c *Call, _ [][]byte) {
		c.Out.Array(1 + 2*len(parent.Subcommands))
		c.Out.Status(strings.ToUpper(parent.Name) + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
		for _, sub := range parent.Subcommands {
			_, name, _ := strings.Cut(sub.Name, "|")
			c.Out.Status(strings.TrimSpace(strings.ToUpper(name) + " " + sub.Syntax))
			c.Out.Status("    " + sub.Summary)
		}
	}
}
