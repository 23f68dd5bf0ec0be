package script

import (
	"math"
	"strings"

	"raftlist/fsm/script/lua"
)

func isDigit(b byte) bool    { return b-'0' < 10 }
func isHexDigit(b byte) bool { return isDigit(b) || (b|lowerBit)-'a' < 6 }

// lowerBit is set in a lower-case letter, and not in its capital.
const lowerBit = 'a' - 'A'

func (d *jsonDecoder) scanNumber(rest string) {
	var size int
	if !d.complete {
		size = span(rest, func(b byte) bool { return isDigit(b) || b == '+' || b == '-' || b == '.' || b|lowerBit == 'e' })
	} else if d.decodesInvalid == on || !isInvalidNumber(rest) {
		size = numberSize(rest)
	}
	n, ok := d.t.ToNumber(lua.String(rest[:size]))
	if d.complete && hasPrefixFold(withoutSign(rest[:size]), "nan") {
		n, ok = lua.Number(math.NaN()), true
	}
	if ok {
		d.kind, d.value, d.at = "T_NUMBER", n.Value(), d.at+size
	} else {
		d.kind = "invalid number"
	}
}

// span counts the bytes at the start of a text that belong.
func span(text string, belongs func(byte) bool) (count int) {
	for count < len(text) && belongs(text[count]) {
		count++
	}
	return count
}

// hasPrefixFold takes a prefix in lower case.
func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && text[0]|lowerBit == prefix[0] && strings.EqualFold(text[:len(prefix)], prefix)
}

func withoutSign(text string) string {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[1:]
	}
	return text
}

// isInvalidNumber reports whether a text starts with one of the forms that C reads and JSON forbids.
func isInvalidNumber(text string) bool {
	rest := withoutSign(text)
	return text[0] == '+' || hasPrefixFold(rest, "0x") || hasPrefixFold(rest, "inf") || hasPrefixFold(rest, "nan") ||
		len(rest) > 1 && rest[0] == '0' && isDigit(rest[1])
}

// numberSize is how much of a text C's strtod would read.
func numberSize(text string) int {
	rest := withoutSign(text)
	sign := len(text) - len(rest)
	for _, word := range [...]string{"infinity", "inf", "nan"} {
		if hasPrefixFold(rest, word) {
			return sign + len(word)
		}
	}
	if hasPrefixFold(rest, "0x") {
		if size := unsignedSize(rest[2:], isHexDigit, "p"); size > 0 {
			return sign + 2 + size
		}
	}
	if size := unsignedSize(rest, isDigit, "e"); size > 0 {
		return sign + size
	}
	return 0
}

// unsignedSize measures digits, with any point and exponent.
func unsignedSize(text string, digits func(byte) bool, exponentMark string) int {
	size := span(text, digits)
	if strings.HasPrefix(text[size:], ".") {
		if size += 1 + span(text[size+1:], digits); size == 1 {
			return 0
		}
	}
	if size > 0 && hasPrefixFold(text[size:], exponentMark) {
		exponent := withoutSign(text[size+1:])
		if count := span(exponent, isDigit); count > 0 {
			return len(text) - len(exponent) + count
		}
	}
	return size
}
