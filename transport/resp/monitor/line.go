package monitor

import (
	"fmt"
	"iter"
	"strings"
	"time"

	"raftlist/fsm/entry"
)

// lineLimits keep one command from filling the backlog.
var lineLimits = Limits{Arguments: 16 << 10, ArgumentBytes: 256 << 10, Bytes: 256 << 10}

// Limits say how much of a command is shown: how many arguments, how much of each, and how much of all together.
type Limits struct{ Arguments, ArgumentBytes, Bytes int }

// Abridge yields what is shown of a command, with notes on the rest in the words of Redis's SLOWLOG. What it yields may point into args.
func (l Limits) Abridge(args [][]byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		room := l.Bytes
		for i, arg := range args {
			if left := len(args) - i; room == 0 || i == l.Arguments-1 && left > 1 {
				yield(fmt.Appendf(nil, "... (%d more arguments)", left))
				return
			}
			kept := min(len(arg), l.ArgumentBytes, room)
			if room -= kept; kept < len(arg) {
				arg = fmt.Appendf(arg[:kept:kept], "... (%d more bytes)", len(arg)-kept)
			}
			if !yield(arg) {
				return
			}
		}
	}
}

// appendLine renders a command as a status reply.
func appendLine(out []byte, at time.Time, source string, sent entry.Command) []byte {
	out = fmt.Appendf(out, "+%d.%06d [%d %s]", at.Unix(), at.Nanosecond()/1000, sent.DB, source)
	for arg := range lineLimits.Abridge(sent.Args) {
		out = appendQuoted(append(out, ' '), arg)
	}
	return append(out, "\r\n"...)
}

// appendQuoted writes printable ASCII only, so no argument can pose as another, or steer a terminal.
func appendQuoted(out, text []byte) []byte {
	const named, names, hex = "\n\r\t\a\b", "nrtab", "0123456789abcdef"
	out = append(out, '"')
	for _, b := range text {
		if b == '"' || b == '\\' {
			out = append(out, '\\', b)
		} else if ' ' <= b && b <= '~' {
			out = append(out, b)
		} else if i := strings.IndexByte(named, b); i >= 0 {
			out = append(out, '\\', names[i])
		} else {
			out = append(out, '\\', 'x', hex[b>>4], hex[b&0xf])
		}
	}
	return append(out, '"')
}
