package fsm

import (
	"slices"
	"strings"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// Flags describe a command to dispatch and to clients.
type Flags uint16

// The flags.
const (
	// Write commands may change data.
	Write Flags = 1 << iota
	// ReadOnly commands read data and change none.
	ReadOnly
	// Grows commands are refused at the memory limit.
	Grows
	// Blocking commands may wait.
	Blocking
	// Fast commands take constant or logarithmic time.
	Fast
	// Admin commands concern the server, not data.
	Admin
	// Internal commands are sent by a node for itself; to clients they do not exist.
	Internal
	// NoScript commands are refused inside a script.
	NoScript
)

// Keys says which arguments are keys, counting the command's name as 0.
type Keys struct {
	// First, Last and Step give fixed positions. A negative Last counts from the end.
	First, Last, Step int
	// CountAt, if not 0, is the position of a number of keys that follow it.
	CountAt int
}

var oneKey = Keys{First: 1, Last: 1, Step: 1}

// Command is a row of the command table.
type Command struct {
	// Name is in lower case. A subcommand's is "parent|child".
	Name string
	// Arity counts the name too. A negative arity is a minimum.
	Arity int
	Flags Flags
	Keys  Keys
	Group string
	// Since is the first version that has the command, if that is not the oldest.
	Since entry.Version
	// Syntax gives the arguments as the manual shows them: lower case for a value, upper
	// case for a word to type, [optional], <one | of | these> and "x [x ...]" for repeats.
	Syntax      string
	Summary     string
	Subcommands []*Command

	// run is nil for commands that a connection answers by itself.
	run func(*call)
	// argumentCost is the most that a Grows command stores for each argument, beside its bytes, if that is much.
	argumentCost int64
	// namesMembers says that the arguments after the key name members to look up.
	namesMembers bool
	// undo, for a pop, returns the commands that put back what it took, given the strings in its reply.
	undo func(args, replied [][]byte) [][][]byte
	// timedOut writes the reply to a wait that ended unserved, if that is not a null array.
	timedOut func(*reply.Writer)
}

// Replicated reports whether the state machine runs the command.
func (c *Command) Replicated() bool { return c.run != nil }

// Is reports whether the command has any of flags.
func (c *Command) Is(flags Flags) bool { return c.Flags&flags != 0 }

// Accepts reports whether the command takes count arguments, its name included.
func (c *Command) Accepts(count int) bool {
	return count == c.Arity || c.Arity < 0 && count >= -c.Arity
}

// ArityError is the reply to a wrong number of arguments.
func (c *Command) ArityError() string {
	return "ERR wrong number of arguments for '" + c.Name + "' command"
}

// TimedOut writes the reply to a wait that ended unserved.
func (c *Command) TimedOut(out *reply.Writer) {
	if c.timedOut != nil {
		c.timedOut(out)
	} else {
		out.NullArray()
	}
}

// Table is every command. It never changes.
type Table struct {
	sorted []*Command
	// byHash is several times as quick as a map, which would need the name in lower case.
	byHash [1024][]*Command
}

// Commands returns the command table.
func Commands() *Table { return table }

var table = newTable(listCommands, queueCommands, hashCommands, setCommands, sortedSetCommands, bitfieldCommands,
	scriptCommands, publishCommands, stringCommands, keyCommands, watchCommands, settingCommands, connectionCommands)

func newTable(groups ...[]*Command) *Table {
	t := &Table{sorted: slices.Concat(groups...)}
	slices.SortFunc(t.sorted, func(a, b *Command) int { return strings.Compare(a.Name, b.Name) })
	for _, command := range t.sorted {
		bucket := t.bucket([]byte(command.Name))
		*bucket = append(*bucket, command)
	}
	return t
}

// All returns the commands that clients may send, by name.
func (t *Table) All() []*Command {
	return slices.DeleteFunc(slices.Clone(t.sorted), func(c *Command) bool { return c.Is(Internal) })
}

// Find returns the command with a name in any letter case, or nil.
func (t *Table) Find(name []byte) *Command {
	const longestName = 32
	if len(name) > longestName {
		return nil
	}
	for _, command := range *t.bucket(name) {
		if isWord(name, command.Name) {
			return command
		}
	}
	return nil
}

func (t *Table) bucket(name []byte) *[]*Command {
	const caseBit = 'a' - 'A'
	var hash uint
	for _, b := range name {
		hash = hash*31 + uint(b|caseBit)
	}
	return &t.byHash[hash%uint(len(t.byHash))]
}

// Resolve returns the command or subcommand that arguments name, or nil.
func (t *Table) Resolve(args [][]byte) *Command {
	command := t.Find(args[0])
	if command == nil || len(command.Subcommands) == 0 || len(args) == 1 {
		return command
	}
	for _, sub := range command.Subcommands {
		if isWord(args[1], sub.Name[len(command.Name)+1:]) {
			return sub
		}
	}
	return nil
}

func toLower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}
