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
		return fmt.Sprintf(spec+strings.Replace(verb, "u", "d", 1), uint64(Number(a.Float(i)).Int()))
	case "c":
		return pad(string([]byte{byte(a.Int(i))}), flags, width)
	case "e", "E", "f", "g", "G":
		f := a.Float(i)
		if math.IsNaN(f) || math.IsInf(f, 0) {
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

// pad counts bytes, where fmt would count characters.
func pad(text, flags, width string) string {
	size, _ := strconv.Atoi(width)
	padding := strings.Repeat(" ", max(size-len(text), 0))
	if strings.Contains(flags, "-") {
		return text + padding
	}
	return padding + text
}
