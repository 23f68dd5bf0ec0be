package reply

import (
	"bytes"
	"strconv"
)

// Cut splits the first reply from replies that a Writer rendered.
func Cut(replies []byte) (first, rest []byte) {
	rest = walk(replies, func([]byte) {})
	return replies[:len(replies)-len(rest)], rest
}

// Strings returns every string and double in one rendered reply, however deeply nested, in order.
func Strings(rendered []byte) [][]byte {
	var found [][]byte
	walk(rendered, func(s []byte) { found = append(found, s) })
	return found
}

func walk(b []byte, visit func([]byte)) (rest []byte) {
	for items := 1; items > 0 && len(b) > 0; items-- {
		var line []byte
		line, b, _ = bytes.Cut(b, []byte("\r\n"))
		switch line[0] {
		case '*', '~', '>':
			items += max(length(line), 0)
		case ',':
			visit(line[1:len(line):len(line)])
		case '%':
			items += 2 * length(line)
		case '$', '=':
			if n := length(line); n >= 0 {
				visit(b[:n:n])
				b = b[n+2:]
			}
		}
	}
	return b
}

func length(header []byte) int {
	n, _ := strconv.Atoi(string(header[1:]))
	return n
}
