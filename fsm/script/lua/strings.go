package lua

import (
	"slices"
	"strings"
)

func stringLibrary() *Table {
	return Library(map[string]Native{
		"len": func(t *Thread, a Args) { t.Push(Number(len(a.Text(0))).Value()) },
		"sub": func(t *Thread, a Args) { t.Push(t.part(substring(a.Text(0), a.Int(1), a.IntOr(2, -1)))) },
		"rep": repeat, "byte": toBytes, "char": fromBytes, "format": format,
		"lower": changeCase('A', 'a'), "upper": changeCase('a', 'A'), "reverse": editing(slices.Reverse[[]byte]),
		"find": find, "match": match, "gmatch": matchEach, "gsub": substitute,
	}, nil)
}

// fromStart turns a position that counts from the end into one that counts from 1.
func fromStart(i int, text string) int {
	if i < 0 {
		return max(i+len(text)+1, 0)
	}
	return i
}

func substring(text string, first, last int) string {
	first, last = max(fromStart(first, text), 1), min(fromStart(last, text), len(text))
	if first > last {
		return ""
	}
	return text[first-1 : last]
}

func repeat(t *Thread, a Args) {
	text := a.Text(0)
	count := min(max(a.Int(1), 0), t.limits.Bytes/max(len(text), 1)+1)
	t.Allocate(len(text) * count)
	t.Push(repeated(text, count))
}

func toBytes(t *Thread, a Args) {
	first := a.IntOr(1, 1)
	text := substring(a.Text(0), first, a.IntOr(2, first))
	t.LimitResults(len(text), "stack overflow (string slice too long)")
	t.Overhead(len(text) * boxOverhead)
	for i := range len(text) {
		t.push(Number(text[i]).Value())
	}
}

func fromBytes(t *Thread, a Args) {
	t.Allocate(a.Len())
	text := make([]byte, a.Len())
	for i := range text {
		code := a.Int(i)
		a.Require(code >= 0 && code < 256, i, "invalid value")
		text[i] = byte(code)
	}
	t.Push(String(text))
}

func editing(edit func([]byte)) Native {
	return func(t *Thread, a Args) {
		text := a.Text(0)
		t.Allocate(2 * len(text))
		t.Spend(len(text) / 8)
		edited := String(text).Bytes()
		edit(edited)
		t.Push(adopt(edited))
	}
}

func changeCase(from, to byte) Native {
	return editing(func(text []byte) {
		for i, b := range text {
			if b-from < 26 {
				text[i] = b - from + to
			}
		}
	})
}

func find(t *Thread, a Args) {
	m := newMatcher(t, a)
	if start, end := m.search(a.IntOr(2, 1), Truthy(a.At(3))); start < 0 {
		t.Push(nil)
	} else if t.Push(Number(start+1).Value(), Number(end).Value()); len(m.captures) > 0 {
		m.pushCaptures(start, end)
	}
}

func match(t *Thread, a Args) {
	m := newMatcher(t, a)
	if start, end := m.search(a.IntOr(2, 1), false); start < 0 {
		t.Push(nil)
	} else {
		m.pushCaptures(start, end)
	}
}

const matcherBytes = 4*functionBytes + maxCaptures*valueBytes/2

func matchEach(t *Thread, a Args) {
	t.Allocate(matcherBytes)
	m, from := newMatcher(t, a), 0
	kept := []*cell{{String(m.text)}, {String(m.pattern)}}
	t.Push(&Function{name: "gmatch", upvalues: kept, native: func(*Thread, Args) {
		if start, end := m.next(from, false); start >= 0 {
			from = max(end, start+1)
			m.pushCaptures(start, end)
		}
	}})
}

func substitute(t *Thread, a Args) {
	m, result := newMatcher(t, a), Builder{Thread: t}
	kind := TypeName(a.At(2))
	a.Require(kind == "string" || kind == "number" || kind == "table" || kind == "function", 2, "string/function/table expected")
	anchored, limit, count, copied := m.takeAnchor(), a.IntOr(3, len(m.text)+1), 0, 0
	for from := 0; count < limit && (count == 0 || !anchored); count++ {
		start, end := m.next(from, anchored)
		if start < 0 {
			break
		}
		result.Add(m.text[copied:start])
		m.replace(&result, a.At(2), start, end)
		copied, from = end, max(end, start+1)
	}
	result.Add(m.text[copied:])
	t.Push(result.Value(), Number(count).Value())
}

func (m *matcher) replace(result *Builder, with Value, start, end int) {
	t := m.t
	var value Value
	switch with := with.(type) {
	case *Table:
		value = t.index(with, m.captured(0, start, end), "")
	case *Function:
		at := len(t.stack)
		t.Push(with)
		m.pushCaptures(start, end)
		t.call(at)
		value = t.first(at)
	default:
		m.expand(result, t.Describe(with), start, end)
		return
	}
	text, ok := t.ToString(value)
	if !Truthy(value) {
		text = m.text[start:end]
	} else if !ok {
		t.Fail("invalid replacement value (a " + TypeName(value) + ")")
	}
	result.Add(text)
}

func (m *matcher) expand(result *Builder, template string, start, end int) {
	for {
		plain, rest, found := strings.Cut(template, "%")
		switch result.Add(plain); {
		case !found:
			return
		case rest == "":
			rest = "\x00"
			fallthrough
		case !isDigit(rest[0]):
			result.Add(rest[:1])
		case rest[0] == '0':
			result.Add(m.text[start:end])
		default:
			result.Add(m.t.Describe(m.captured(int(rest[0]-'1'), start, end)))
		}
		template = rest[1:]
	}
}
