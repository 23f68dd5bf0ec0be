package api

import (
	"net/url"
	"strings"
	"testing"

	"raftlist/fsm/keyspace"
)

func TestNamesReadAsTheyWereTyped(t *testing.T) {
	const family = "👩\u200d👩\u200d👧"
	for raw, want := range map[string]string{
		`say "hi" \ 'there'`: `say "hi" \ 'there'`, "邮件 é ✉️" + family: "邮件 é ✉️" + family, "a+b &c/..%41": "a+b &c/..%41",
		"\xff\x00\n\u202e":         `\xff\x00\n\u202e`,
		strings.Repeat("邮", 200):   strings.Repeat("邮", headRunes) + "…" + strings.Repeat("邮", tailRunes),
		strings.Repeat(family, 40): strings.Repeat(family, headRunes/5) + "…" + strings.Repeat(family, tailRunes/5),
	} {
		name := NameOf(keyspace.Key{Name: raw})
		if back, err := url.QueryUnescape(name.ID); name.Text != want || back != raw || err != nil || strings.ContainsAny(name.ID, "+/?#&;") {
			t.Errorf("%q is %+v, want %s", raw, name, want)
		}
	}
}

func TestPayloadsAreLaidOutAndNotChanged(t *testing.T) {
	deep, long := strings.Repeat("[", 5000)+strings.Repeat("]", 5000), "x"+strings.Repeat("é", PreviewBytes)
	for _, c := range []struct{ content, format, text string }{
		{`{"b":12345678901234567890,"b":1.0e999,"a":"\u00e9"}`, "json", "{\n  \"b\": 12345678901234567890,\n  \"b\": 1.0e999,\n  \"a\": \"\\u00e9\"\n}"},
		{`{"cut":`, "text", `{"cut":`}, {"", "text", ""}, {"two\nlines", "text", "two\nlines"}, {deep, "text", deep},
		{long, "text", long[:PreviewBytes-1]},
		{"\x00a", "binary", "00000000  00 61" + strings.Repeat(" ", 45) + "|.a|\n"},
	} {
		if got := PayloadOf([]byte(c.content[:min(len(c.content), PreviewBytes)]), len(c.content)); got.Format != c.format || got.Text != c.text {
			t.Errorf("%.60q is %s %.200q", c.content, got.Format, got.Text)
		}
	}
}

func TestOnlyTheEndsOfAHugeNameAreRead(t *testing.T) {
	name := strings.Repeat("邮", 1<<20)
	if got, want := Short(name), strings.Repeat("邮", headRunes)+"…"+strings.Repeat("邮", tailRunes); got != want {
		t.Errorf("got %s", got)
	}
	const longest = 4 * endBytes
	huge, long := testing.AllocsPerRun(1, func() { _ = Short(name) }), testing.AllocsPerRun(1, func() { _ = Short(name[:longest]) })
	if huge > long+10 {
		t.Errorf("%v allocations, and %v for %d bytes", huge, long, longest)
	}
}
