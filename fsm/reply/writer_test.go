package reply

import (
	"fmt"
	"math"
	"testing"
)

var samples = []struct {
	write        func(*Writer)
	resp2, resp3 string
	strings      string
}{
	{(*Writer).OK, "+OK\r\n", "+OK\r\n", `[]`},
	{func(w *Writer) { w.Error("ERR a\r\n+b") }, "-ERR a  +b\r\n", "-ERR a  +b\r\n", `[]`},
	{func(w *Writer) { w.Int(math.MinInt64) }, ":-9223372036854775808\r\n", ":-9223372036854775808\r\n", `[]`},
	{func(w *Writer) { w.Boolean(true) }, ":1\r\n", "#t\r\n", `[]`},
	{func(w *Writer) { w.Bulk(nil) }, "$0\r\n\r\n", "$0\r\n\r\n", `[""]`},
	{func(w *Writer) { w.BulkString("\r\n") }, "$2\r\n\r\n\r\n", "$2\r\n\r\n\r\n", `["\r\n"]`},
	{func(w *Writer) { w.Double("1.5") }, "$3\r\n1.5\r\n", ",1.5\r\n", `["1.5"]`},
	{func(w *Writer) { w.Verbatim("a") }, "$1\r\na\r\n", "=5\r\ntxt:a\r\n", `["txt:a"]`},
	{(*Writer).Null, "$-1\r\n", "_\r\n", `[]`},
	{(*Writer).NullArray, "*-1\r\n", "_\r\n", `[]`},
	{
		func(w *Writer) { w.Map(1); w.BulkString("a"); w.Set(2); w.Array(0); w.BulkString("b") },
		"*2\r\n$1\r\na\r\n*2\r\n*0\r\n$1\r\nb\r\n", "%1\r\n$1\r\na\r\n~2\r\n*0\r\n$1\r\nb\r\n", `["a" "b"]`,
	},
}

func TestRepliesAreRenderedAndReadBack(t *testing.T) {
	for _, sample := range samples {
		for resp3, want := range map[bool]string{false: sample.resp2, true: sample.resp3} {
			w := Writer{RESP3: resp3}
			sample.write(&w)
			w.OK()
			first, rest := Cut(w.Bytes())
			if string(first) != want || string(rest) != "+OK\r\n" {
				t.Errorf("got %q and then %q, want %q", first, rest, want)
			}
			if got := fmt.Sprintf("%q", Strings(first)); resp3 && got != sample.strings {
				t.Errorf("the strings of %q are %s", first, got)
			}
		}
	}
}

func TestAnItemThatStartsAPieceKeepsItsType(t *testing.T) {
	w := Writer{RESP3: true}
	w.Bulk(make([]byte, pieceBytes))
	for pieces := len(w.full); len(w.full) == pieces; {
		start := w.Mark()
		if w.Set(0); string(w.Since(start)) != "~0\r\n" {
			t.Fatalf("got %q", w.Since(start))
		}
	}
}
