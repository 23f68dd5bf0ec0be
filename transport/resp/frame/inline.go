package frame

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
)

const spaces = " \t\r\n\v\f"

// splitInline splits a line as Redis does. redcon's version lacks \xHH, and its memory is quadratic.
func (r *Reader) splitInline(line []byte) error {
	r.args, r.unquoted = r.args[:0], slices.Grow(r.unquoted[:0], len(line))
	for {
		if line = bytes.TrimLeft(line, spaces); len(line) == 0 {
			return nil
		}
		start := len(r.unquoted)
		// The line ends in '\n', so there is always a match.
		plain := bytes.IndexAny(line, " \t\r\n\"'")
		r.unquoted, line = append(r.unquoted, line[:plain]...), line[plain:]
		if line[0] == '"' || line[0] == '\'' {
			if r.unquoted, line = unquote(r.unquoted, line); len(line) == 0 || strings.IndexByte(spaces, line[0]) < 0 {
				return ProtocolError("unbalanced quotes in request")
			}
		}
		r.args = append(r.args, r.unquoted[start:])
	}
}

// unquote appends the quoted text at the start of line, and returns what follows the closing quote.
func unquote(out, line []byte) (extended, rest []byte) {
	quote, rest := line[0], line[1:]
	for len(rest) > 0 && rest[0] != quote {
		b, size := rest[0], 1
		if b == '\\' && len(rest) > 1 && (quote == '"' || rest[1] == quote) {
			b, size = unescape(rest)
		}
		out, rest = append(out, b), rest[size:]
	}
	return out, rest[min(1, len(rest)):]
}

func unescape(escape []byte) (b byte, size int) {
	if len(escape) >= 4 && escape[1] == 'x' {
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], escape[2:4]); err == nil {
			return decoded[0], 4
		}
	}
	if i := strings.IndexByte("nrtba", escape[1]); i >= 0 {
		return "\n\r\t\b\a"[i], 2
	}
	return escape[1], 2
}
