package lua

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// directive is what follows a % in string.format. The precision starts with its point.
type directive struct{ flags, width, precision, verb string }

func cutDirective(text string) (d directive, rest string) {
	d.flags, rest = cutRun(text, 0, 5, func(b byte) bool { return b == '-' || b == '+' || b == ' ' || b == '#' || b == '0' })
	d.width, rest = cutRun(rest, 0, 2, isDigit)
	if strings.HasPrefix(rest, ".") {
		d.precision, rest = cutRun(rest, 1, 3, isDigit)
	}
	_, size := utf8.DecodeRuneInString(rest)
	d.verb = rest[:size]
	return d, rest[size:]
}

// cutRun cuts off the least bytes of a text, and those after them that belong, up to the most.
func cutRun(text string, least, most int, belongs func(byte) bool) (run, rest string) {
	size := least
	for size < min(most, len(text)) && belongs(text[size]) {
		size++
	}
	return text[:size], text[size:]
}

var quoting = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

func format(t *Thread, a Args) {
	result := Builder{Thread: t}
	for template, i := a.Text(0), 1; template != ""; {
		plain, rest, found := strings.Cut(template, "%")
		if result.Add(plain); !found {
			break
		} else if strings.HasPrefix(rest, "%") {
			result.Add("%")
			template = rest[1:]
			continue
		}
		t.Spend(formatOperations)
		t.Overhead(formatOperations)
		a.Require(i < a.Len(), i, "no value")
		d, after := cutDirective(rest)
		t.Overhead(6 * (len(rest) - len(after)))
		result.Add(a.formatOne(i, d))
		template, i = after, i+1
	}
	t.Push(result.Value())
}

func (a Args) formatOne(i int, d directive) string {
	flags, width, precision, verb := d.flags, d.width, d.precision, d.verb
	spec := "%" + flags + width + precision
	switch verb {
	case "d", "i":
		n := Number(a.Float(i)).Int()
		if spec == "%" {
			return strconv.FormatInt(n, 10)
		}
		return fmt.Sprintf(spec+"d", n)
	case "u", "o", "x", "X":
		if a.t.rules.Complete {
			return formatUnsigned(Number(a.Float(i)).Uint(), flags, width, precision, verb)
		}
		return fmt.Sprintf(spec+strings.Replace(verb, "u", "d", 1), uint64(Number(a.Float(i)).Int()))
	case "c":
		return pad(string([]byte{byte(a.Int(i))}), flags, width)
	case "e", "E", "f", "g", "G":
		f := a.Float(i)
		if math.IsInf(f, 0) && a.t.rules.Complete {
			return pad(formatInfinity(f, flags, verb), flags, width)
		} else if math.IsNaN(f) || math.IsInf(f, 0) {
			return pad(Number(f).Format(1), flags, width)
		}
		if precision == "" {
			spec += ".6"
		}
		// Many digits are worked out one at a time, in a time that grows with the exponent.
		_, exponent := math.Frexp(f)
		a.t.Spend(formatOperations + 4*max(exponent, -exponent))
		return fmt.Sprintf(spec+verb, f)
	case "q":
		text := a.Text(i)
		a.t.Spend(len(text))
		a.t.reserve(8 * len(text))
		return `"` + quoting.Replace(text) + `"`
	case "s":
		text := a.Text(i)
		if precision != "" {
			limit, _ := strconv.Atoi(precision[1:])
			text = text[:min(len(text), limit)]
		}
		return pad(text, flags, width)
	}
	if verb != "" && isDigit(verb[0]) {
		a.t.Fail("invalid format (width or precision too long)")
	}
	a.t.Fail("invalid option '%" + verb + "' to 'format'")
	return ""
}

// formatUnsigned follows C where fmt does not: there is no sign, and 0x counts in the width and is left off 0.
func formatUnsigned(n uint64, flags, width, precision, verb string) string {
	prefix := ""
	if strings.Contains(flags, "#") && n != 0 && verb != "u" {
		prefix = "0" + strings.TrimPrefix(verb, "o")
	}
	base := 16
	switch verb {
	case "u":
		base = 10
	case "o":
		base = 8
	}
	digits, least := strconv.FormatUint(n, base), 0
	if precision != "" {
		least, _ = strconv.Atoi(precision[1:])
		if verb != "o" || !strings.Contains(flags, "#") {
			digits = strings.TrimPrefix(digits, "0")
		}
		if verb == "o" {
			least -= len(prefix)
		}
	} else if strings.Contains(flags, "0") && !strings.Contains(flags, "-") {
		least, _ = strconv.Atoi(width)
		least -= len(prefix)
	}
	if verb == "X" {
		digits = strings.ToUpper(digits)
	}
	return pad(prefix+strings.Repeat("0", max(least-len(digits), 0))+digits, flags, width)
}

func formatInfinity(f float64, flags, verb string) string {
	text := Number(f).Format(1)
	if f > 0 && strings.Contains(flags, "+") {
		text = "+" + text
	} else if f > 0 && strings.Contains(flags, " ") {
		text = " " + text
	}
	if verb == "E" || verb == "G" {
		return strings.ToUpper(text)
	}
	return text
}

// pad counts bytes, where fmt would count characters.
func pad(text, flags, width string) string {
	if width == "" {
		return text
	}
	size, _ := strconv.Atoi(width)
	padding := strings.Repeat(" ", max(size-len(text), 0))
	if strings.Contains(flags, "-") {
		return text + padding
	}
	return padding + text
}
