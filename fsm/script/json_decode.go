package script

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"raftlist/fsm/script/lua"
)

// jsonDecoder reads JSON as cjson does: bytes that are not UTF-8 pass, and errors have its words.
type jsonDecoder struct {
	jsonNesting
	*jsonCodec
	t    *lua.Thread
	text string
	at   int
	// The current token: cjson's name for its kind, its offset and its value.
	kind  string
	start int
	value lua.Value
}

const (
	objectBegin, objectEnd = "T_OBJ_BEGIN", "T_OBJ_END"
	arrayBegin, arrayEnd   = "T_ARR_BEGIN", "T_ARR_END"
	colon, comma           = "T_COLON", "T_COMMA"
	stringToken, endToken  = "T_STRING", "T_END"
)

var punctuation = [256]string{'{': objectBegin, '}': objectEnd, '[': arrayBegin, ']': arrayEnd, ':': colon, ',': comma}

func (c *jsonCodec) decode(t *lua.Thread, a lua.Args) {
	a.Require(a.Len() == 1, 0, "expected 1 argument")
	d := jsonDecoder{t: t, text: a.Text(0), limit: c.decodeDepth, jsonCodec: c}
	if c.complete && len(d.text) >= 2 && (d.text[0] == 0 || d.text[1] == 0) {
		t.Fail("JSON parser does not support UTF-16 or UTF-32")
	}
	t.Spend(len(d.text) / 8)
	d.scan()
	value := d.read()
	d.expect(d.kind == endToken, "the end")
	t.Push(value)
}

func (d *jsonDecoder) expect(ok bool, what string) {
	if !ok {
		d.failExpecting(what)
	}
}

func (d *jsonDecoder) failExpecting(what string) {
	d.t.Fail(fmt.Sprintf("Expected %s but found %s at character %d", what, d.kind, d.start+1))
}

// take passes over the current token if it is of a kind.
func (d *jsonDecoder) take(kind string) bool {
	if d.kind != kind {
		return false
	}
	d.scan()
	return true
}

func (d *jsonDecoder) read() lua.Value {
	if start := d.start; d.take(objectBegin) {
		return d.readTable(start, objectEnd, "comma or object end", d.readKey)
	} else if d.take(arrayBegin) {
		return d.readTable(start, arrayEnd, "comma or array end", func(index int) lua.Value { return lua.Number(index).Value() })
	}
	value := d.value
	d.expect(value != nil, "value")
	d.scan()
	return value
}

func (d *jsonDecoder) readTable(start int, end, afterItem string, key func(index int) lua.Value) *lua.Table {
	if !d.enter(d.t) {
		d.t.Fail(fmt.Sprintf("Found too many nested data structures (%d) at character %d", d.depth, start+1))
	}
	table := d.t.NewTable()
	for i := 1; !d.take(end); i++ {
		d.expect(i == 1 || d.take(comma), afterItem)
		d.t.Set(table, key(i), d.read())
	}
	d.leave(d.t)
	return table
}

func (d *jsonDecoder) readKey(int) lua.Value {
	key := d.value
	d.expect(d.take(stringToken), "object key string")
	d.expect(d.take(colon), "colon")
	return key
}

func (d *jsonDecoder) scan() {
	d.t.Spend(3)
	d.at += span(d.text[d.at:], func(b byte) bool { return b == ' ' || b == '\t' || b == '\r' || b == '\n' })
	d.start, d.value = d.at, nil
	switch rest := d.text[d.at:]; {
	case rest == "" || rest[0] == 0 && d.complete:
		d.kind = endToken
	case rest[0] == '"':
		d.scanString()
	case punctuation[rest[0]] != "":
		d.kind, d.at = punctuation[rest[0]], d.at+1
	case rest[0] == '-' || isDigit(rest[0]):
		d.scanNumber(rest)
	default:
		d.scanWord(rest)
	}
}

func (d *jsonDecoder) scanWord(rest string) {
	switch {
	case strings.HasPrefix(rest, "true"):
		d.kind, d.value, d.at = "T_BOOLEAN", lua.Bool(true), d.at+len("true")
	case strings.HasPrefix(rest, "false"):
		d.kind, d.value, d.at = "T_BOOLEAN", lua.Bool(false), d.at+len("false")
	case strings.HasPrefix(rest, "null"):
		d.kind, d.value, d.at = "T_NULL", lua.Null{}, d.at+len("null")
	case d.complete && d.decodesInvalid == on && isInvalidNumber(rest):
		d.scanNumber(rest)
	default:
		d.kind = "invalid token"
	}
}

func (d *jsonDecoder) scanString() {
	d.t.Overhead(6)
	text := lua.Builder{Thread: d.t}
	for d.at++; ; {
		rest := d.text[d.at:]
		plain := rest[:span(rest, func(b byte) bool { return b != '"' && b != '\\' && b != 0 })]
		if d.at == d.start+1 && strings.HasPrefix(rest[len(plain):], `"`) { // Without escapes there is nothing to build.
			d.t.CountPiece(plain)
			d.kind, d.value, d.at = stringToken, d.t.Intern(plain), d.at+len(plain)+1
			return
		}
		text.Add(plain)
		if d.at += len(plain); d.at == len(d.text) || d.text[d.at] == 0 {
			d.kind, d.start = "unexpected end of string", d.at
			return
		} else if d.text[d.at] == '"' {
			d.kind, d.value, d.at = stringToken, text.Value(), d.at+1
			return
		}
		unescaped, size := unescape(d.text[d.at:])
		if size == 0 {
			d.kind, d.start = unescaped, d.at
			return
		}
		d.t.Spend(3)
		text.Add(unescaped)
		d.at += size
	}
}

// unescape reads the escape that text starts with. If it is invalid, it returns the problem and 0.
func unescape(text string) (unescaped string, size int) {
	if len(text) > 1 && text[1] != 'u' {
		if i := strings.IndexByte(escapeLetters, text[1]); i >= 0 {
			return escapedBytes[i : i+1], 2
		}
	}
	if !strings.HasPrefix(text, `\u`) {
		return "invalid escape code", 0
	}
	if r := codeUnit(text); r >= 0 && !utf16.IsSurrogate(r) {
		return string(r), 6
	} else if r >= 0 {
		if r = utf16.DecodeRune(r, codeUnit(text[6:])); r != utf8.RuneError {
			return string(r), 12
		}
	}
	return "invalid unicode escape code", 0
}

// codeUnit reads \uXXXX, or returns -1.
func codeUnit(text string) rune {
	if len(text) >= 6 && strings.HasPrefix(text, `\u`) {
		if n, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
			return rune(n)
		}
	}
	return -1
}
