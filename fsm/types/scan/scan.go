// Package scan reads the cursor and options that SCAN and its kin share.
package scan

import (
	"math"
	"strconv"

	"raftlist/fsm/command"
	"raftlist/fsm/number"
)

// Scope is what a scan goes through, which decides the options that it takes.
type Scope uint8

// The scopes.
const (
	Keys Scope = iota
	Members
	// Fields are members whose values can be left out.
	Fields
)

// Options says which keys or members to look at, and which of them to list.
type Options struct {
	Cursor  uint64
	Count   int
	Pattern string
	// TypeName is nil for any type.
	TypeName []byte
	NoValues bool
}

// Cursor reads a cursor, or answers with an error.
func Cursor(c *command.Call, arg []byte) (uint64, bool) {
	cursor, ok := number.Unsigned(arg)
	if !ok {
		c.Out.Error("ERR invalid cursor")
	}
	return cursor, ok
}

// StartReply writes all that comes before the array of names.
func StartReply(c *command.Call, next uint64) {
	c.Out.Array(2)
	c.Out.BulkString(strconv.FormatUint(next, 10))
}

// Parse reads the options of a scan that starts at a cursor.
func Parse(cursor uint64, options [][]byte, within Scope) (search Options, problem string) {
	search = Options{Cursor: cursor, Count: 10, Pattern: "*"}
	var used int
	for ; len(options) > 0; options = options[used:] {
		switch used = 2; {
		case command.IsWord(options[0], "novalues"):
			if within != Fields {
				return search, "ERR NOVALUES option can only be used in HSCAN"
			}
			search.NoValues, used = true, 1
		case len(options) == 1:
			return search, command.ErrSyntax
		case command.IsWord(options[0], "match"):
			search.Pattern = string(options[1])
		case command.IsWord(options[0], "type") && within == Keys:
			search.TypeName = append([]byte{}, options[1]...)
		case command.IsWord(options[0], "count"):
			count, ok := command.ParseInt(options[1])
			if !ok {
				return search, command.ErrNotInteger
			} else if count < 1 {
				return search, command.ErrSyntax
			}
			search.Count = int(min(count, math.MaxInt))
		default:
			return search, command.ErrSyntax
		}
	}
	return search, ""
}

// Spend counts the work of passing a name.
func Spend(c *command.Call, name string) {
	c.Estimate(4 + len(name))
	c.Weigh(command.ListedSteps + len(name)/command.BytesPerStep)
}
