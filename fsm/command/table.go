package command

import (
	"slices"
	"strings"

	"raftlist/fsm/codec"
	"raftlist/fsm/keyspace"
)

// Module is what a package adds to the machine: its commands and, if it is a data type, its kind of value.
type Module struct {
	Rows []*Row
	Kind keyspace.Kind
	// Decode reads a value of that kind from a snapshot.
	Decode func(*codec.Reader) keyspace.Value
}

// Table is every command. It never changes.
type Table struct {
	sorted []*Row
	// byHash is several times as quick as a map, which would need the name in lower case.
	byHash [1024][]*Row
}

// NewTable returns the table of some rows. A subcommand is no older than its parent.
func NewTable(rows []*Row) *Table {
	t := &Table{sorted: slices.Clone(rows)}
	slices.SortFunc(t.sorted, func(a, b *Row) int { return strings.Compare(a.Name, b.Name) })
	for _, row := range t.sorted {
		bucket := t.bucket([]byte(row.Name))
		*bucket = append(*bucket, row)
		for _, sub := range row.Subcommands {
			sub.Since = max(sub.Since, row.Since)
		}
	}
	return t
}

// All returns the commands that clients may send, by name.
func (t *Table) All() []*Row {
	return slices.DeleteFunc(slices.Clone(t.sorted), func(row *Row) bool { return row.Is(Internal) })
}

// Find returns the command with a name in any letter case, or nil.
func (t *Table) Find(name []byte) *Row {
	const longestName = 32
	if len(name) > longestName {
		return nil
	}
	for _, row := range *t.bucket(name) {
		if IsWord(name, row.Name) {
			return row
		}
	}
	return nil
}

func (t *Table) bucket(name []byte) *[]*Row {
	const caseBit = 'a' - 'A'
	var hash uint
	for _, b := range name {
		hash = hash*31 + uint(b|caseBit)
	}
	return &t.byHash[hash%uint(len(t.byHash))]
}

// Resolve returns the command or subcommand that arguments name, or nil.
func (t *Table) Resolve(args [][]byte) *Row {
	row := t.Find(args[0])
	if row == nil || len(row.Subcommands) == 0 || len(args) == 1 {
		return row
	}
	for _, sub := range row.Subcommands {
		if IsWord(args[1], sub.Name[len(row.Name)+1:]) {
			return sub
		}
	}
	return nil
}
