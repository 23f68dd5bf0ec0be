package reply

import "bytes"

// Item is one item of a rendered reply. The items of an array, set or map follow it.
type Item struct {
	// Kind is RESP's first byte.
	Kind byte
	// Number is an integer's value, or else a length, which is -1 for RESP2's nulls.
	Number int64
	// Text is the content of a string, or of a one-line item that has no Number.
	Text []byte
}

// Next reads the first item of replies that a Writer rendered, and so checks nothing.
// redcon's reader does not know RESP3.
func Next(replies []byte) (item Item, rest []byte) {
	switch item.Kind, rest = replies[0], replies[1:]; item.Kind {
	case ':', '*', '~', '%', '>':
		item.Number, rest = number(rest)
		return item, rest
	case '$', '=':
		if item.Number, rest = number(rest); item.Number < 0 {
			return item, rest
		}
		item.Text = rest[:item.Number:item.Number]
	default:
		end := bytes.IndexByte(rest, '\r')
		item.Text = rest[:end:end]
	}
	return item, rest[len(item.Text)+len("\r\n"):]
}

func number(line []byte) (n int64, rest []byte) {
	sign, at := int64(1), 0
	if line[0] == '-' {
		sign, at = -1, 1
	}
	for ; line[at] != '\r'; at++ {
		n = n*10 + int64(line[at]-'0')
	}
	return sign * n, line[at+len("\r\n"):]
}

// Cut splits the first reply from replies that a Writer rendered.
func Cut(replies []byte) (first, rest []byte) {
	rest = replies
	for items := int64(1); items > 0 && len(rest) > 0; items-- {
		var item Item
		switch item, rest = Next(rest); item.Kind {
		case '*', '~', '>':
			items += max(item.Number, 0)
		case '%':
			items += 2 * item.Number
		}
	}
	return replies[:len(replies)-len(rest)], rest
}

// Strings returns every string and double in a rendered reply, however deeply nested, in order.
func Strings(rendered []byte) (found [][]byte) {
	for len(rendered) > 0 {
		var item Item
		if item, rendered = Next(rendered); item.Kind == ',' || (item.Kind == '$' || item.Kind == '=') && item.Number >= 0 {
			found = append(found, item.Text)
		}
	}
	return found
}
