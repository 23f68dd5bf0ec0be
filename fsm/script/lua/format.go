package lua

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// directive is what follows a % in string.format: flags, width, precision and verb.
var directive = regexp.MustCompile(`^(?s)([-+ #0]{0,5})(\d{0,2})(\.\d{0,2})?(.?)`)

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
		parts := directive.FindStringSubmatch(rest[:min(len(rest), 16)])
		t.Overhead(6 * len(parts[0]))
		result.Add(a.formatOne(i, parts[1], parts[2], parts[3], parts[4]))
		template, i = rest[len(parts[0]):], i+1
	}
	t.Push(result.Value())
}

func (a Args) formatOne(i int, flags, width, precision, verb string) string {
	spec := "%" + flags + width + precision
	switch verb {
	case "d", "i":
		return fmt.Sprintf(spec+"d", Number(a.Float(i)).Int())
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
	size, _ := strconv.Atoi(width)
	padding := strings.Repeat(" ", max(size-len(text), 0))
	if strings.Contains(flags, "-") {
		return text + padding
	}
	return padding + text
}
