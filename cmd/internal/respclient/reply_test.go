package respclient

import (
	"bufio"
	"errors"
	"strings"
	"testing"
)

func receiving(wire string) *Conn {
	return &Conn{reader: bufio.NewReader(strings.NewReader(wire))}
}

func TestRepliesDecodeIntoReusedMemory(t *testing.T) {
	var reply Reply
	for wire, want := range map[string]string{
		"+OK\r\n":                          "OK",
		":-7\r\n":                          "-7",
		"$4\r\na\r\nb\r\n":                 "a\r\nb",
		"$0\r\n\r\n":                       "",
		"$-1\r\n":                          "(nil)",
		"*-1\r\n":                          "(nil)",
		"_\r\n":                            "(nil)",
		"*2\r\n*1\r\n:1\r\n-ERR inner\r\n": "[[1] ERR inner]",
		"%1\r\n+key\r\n,1.5\r\n":           "[key 1.5]",
	} {
		if err := receiving(wire).ReceiveInto(&reply); err != nil || reply.String() != want {
			t.Errorf("%q: got %q, %v; want %q", wire, reply, err, want)
		}
	}
}

func TestOnlyErrorRepliesAreServerErrors(t *testing.T) {
	var refusal ServerError
	if _, err := receiving("-ERR no\r\n").Receive(); !errors.As(err, &refusal) || refusal != "ERR no" {
		t.Errorf("got %v, want the server's error", err)
	}
	for _, wire := range []string{"", "\n", "+OK\n", ":x\r\n", "$-2\r\n", "$1\r\nabc", "$9999999999\r\n", "*2\r\n:1\r\n", "?1\r\n"} {
		if _, err := receiving(wire).Receive(); err == nil || errors.As(err, &refusal) {
			t.Errorf("%q: got %v, want a decoding error", wire, err)
		}
	}
}
