package script

import (
	"math"
	"strings"

	"raftlist/fsm/script/lua"
)

const decimalDigits, hexDigits = "0123456789", "0123456789abcdefABCDEF"

func (d *jsonDecoder) scanNumber(rest string) {
	var size int
	if !d.complete {
		size = span(rest, "+-.eE"+decimalDigits)
	} else if d.decodesInvalid == on || !isInvalidNumber(rest) {
		size = numberSize(rest)
	}
	n, ok := d.t.ToNumber(lua.String(rest[:size]))
	if d.complete && hasPrefixFold(withoutSign(rest[:size]), "nan") {
		n, ok = lua.Number(math.NaN()), true
	}
	if ok {
		d.kind, d.value, d.at = "T_NUMBER", n, d.at+size
	} else {
		d.kind = "invalid number"
	}
}

// span counts the bytes at the start of a text that are in a set.
func span(text, set string) int { return len(text) - len(strings.TrimLeft(text, set)) }

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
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
		len(rest) > 1 && rest[0] == '0' && rest[1]-'0' < 10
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
		if size := unsignedSize(rest[2:], hexDigits, "p"); size > 0 {
			return sign + 2 + size
		}
	}
	if size := unsignedSize(rest, decimalDigits, "e"); size > 0 {
		return sign + size
	}
	return 0
}

// unsignedSize measures digits, with any point and exponent.
func unsignedSize(text, digits, exponentMark string) int {
	size := span(text, digits)
	if strings.HasPrefix(text[size:], ".") {
		if size += 1 + span(text[size+1:], digits); size == 1 {
			return 0
		}
	}
	if size > 0 && hasPrefixFold(text[size:], exponentMark) {
		exponent := withoutSign(text[size+1:])
		if count := span(exponent, decimalDigits); count > 0 {
			return len(text) - len(exponent) + count
		}
	}
	return size
}
