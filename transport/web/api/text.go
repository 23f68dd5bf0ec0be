package api

import (
	"encoding/hex"
	"encoding/json/jsontext"
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"raftlist/fsm/keyspace"
)

const (
	// A name of more than headRunes+tailRunes loses its middle, since names that differ mostly do so at an end.
	headRunes, tailRunes = 52, 23
	// endBytes hold more runes than either end shows.
	endBytes = 512
	// PreviewBytes of a payload are shown, or binaryPreviewBytes if it is not text.
	PreviewBytes       = 32 << 10
	binaryPreviewBytes = 1 << 10
	// Indenting adds a line's depth to it, which deep nesting would make quadratic.
	maxIndentedDepth = 32
	joiner           = '\u200d'
)

// Name is a key or a group. ID has all its bytes, escaped for a URL, and Text is for people.
type Name struct {
	DB       int
	ID, Text string
}

// NameOf names a key.
func NameOf(key keyspace.Key) Name {
	return Name{key.DB, strings.ReplaceAll(url.QueryEscape(key.Name), "+", "%20"), Short(key.Name)}
}

// Short is Readable, of bounded length.
func Short(raw string) string {
	// A consumer's name can have megabytes, and is shortened while commands wait.
	if len(raw) > 2*endBytes {
		raw = raw[:endBytes] + raw[len(raw)-endBytes:]
	}
	text := []rune(Readable(raw, ""))
	if len(text) <= headRunes+tailRunes {
		return string(text)
	}
	head, tail := headRunes, len(text)-tailRunes
	for head > 0 && continues(text, head) {
		head--
	}
	for tail < len(text) && continues(text, tail) {
		tail++
	}
	return string(text[:head]) + "…" + string(text[tail:])
}

// continues reports whether a rune may be part of the same character as the one before it.
func continues(text []rune, at int) bool {
	r, before := text[at], text[at-1]
	isFlag := func(r rune) bool { return unicode.Is(unicode.Regional_Indicator, r) }
	return before == joiner || isEmojiPart(r) || unicode.IsMark(r) || isFlag(r) && isFlag(before)
}

// isEmojiPart is true of joiners, skin tones and the tags in regions' flags.
func isEmojiPart(r rune) bool {
	return r == joiner || r == '\u200c' || 0x1f3fb <= r && r <= 0x1f3ff || 0xe0020 <= r && r <= 0xe007f
}

// Readable gives text as it was typed. It escapes only bytes that are not UTF-8, and characters
// that cannot be seen or would reorder their neighbours, except for those in keep.
func Readable(raw, keep string) string {
	var text strings.Builder
	for len(raw) > 0 {
		r, size := utf8.DecodeRuneInString(raw)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&text, `\x%02x`, raw[0])
		case !isHidden(r) || strings.ContainsRune(keep, r):
			text.WriteRune(r)
		default:
			text.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		}
		raw = raw[size:]
	}
	return text.String()
}

func isHidden(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && !isEmojiPart(r)
}

// Payload is a job's content, fit to show.
type Payload struct {
	// Format is json, text or binary.
	Format string
	// Line is the start of the content on one line. Text is its first ShownBytes, laid out.
	Line, Text        string
	ShownBytes, Bytes int
}

// PayloadOf shows content of so many bytes, given at least its first PreviewBytes.
func PayloadOf(start []byte, bytes int) *Payload {
	const lineBytes, spacing = 240, "\n\r\t"
	shown := wholeRunes(start, PreviewBytes, bytes)
	p := &Payload{Format: "text", Bytes: bytes, ShownBytes: len(shown), Line: Readable(string(wholeRunes(shown, lineBytes, len(shown))), spacing)}
	isBinary := func(r rune) bool { return r < ' ' && r != '\x1b' && !strings.ContainsRune(spacing, r) }
	text := string(shown)
	if !utf8.ValidString(text) || strings.ContainsFunc(text, isBinary) {
		shown = start[:min(len(start), binaryPreviewBytes)]
		p.Format, p.ShownBytes, p.Text = "binary", len(shown), hex.Dump(shown)
		return p
	}
	// Only white space changes, so big numbers, the order of keys and repeated keys stay as they are.
	if value := jsontext.Value(text); len(shown) == bytes && isDocument(value) && value.Indent(jsontext.WithIndent("  ")) == nil {
		p.Format, text = "json", string(value)
	}
	p.Text = Readable(text, spacing)
	return p
}

func isDocument(value jsontext.Value) bool {
	depth := 0
	for _, b := range value {
		switch b {
		case '{', '[':
			if depth++; depth > maxIndentedDepth {
				return false
			}
		case '}', ']':
			depth--
		}
	}
	return value.Kind() == '{' || value.Kind() == '['
}

// wholeRunes cuts the start of some bytes to at most limit, and not within a rune.
func wholeRunes(start []byte, limit, bytes int) []byte {
	if bytes <= limit {
		return start
	}
	start = start[:limit]
	for back := 1; back < utf8.UTFMax; back++ {
		if last := start[limit-back:]; utf8.RuneStart(last[0]) && !utf8.FullRune(last) {
			return start[:limit-back]
		}
	}
	return start
}
