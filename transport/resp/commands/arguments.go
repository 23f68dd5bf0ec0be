package commands

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

const (
	errSyntax     = "ERR syntax error"
	errNotInteger = "ERR value is not an integer or out of range"
)

// quotedBytes is how much of a client's text an error repeats.
const quotedBytes = 128

// parseInteger is as strict as Redis: no plus, no spaces, no leading zeros.
func parseInteger(arg []byte) (n int64, ok bool) {
	var canonical [20]byte
	if len(arg) > len(canonical) {
		return 0, false
	}
	n, err := strconv.ParseInt(string(arg), 10, 64)
	return n, err == nil && string(strconv.AppendInt(canonical[:0], n, 10)) == string(arg)
}

// clip shortens text for an error as Redis does, which also stops at a zero byte.
func clip(text []byte, size int) []byte {
	text, _, _ = bytes.Cut(text[:min(len(text), size)], []byte{0})
	return text
}

// keyword returns an argument in lower case, for comparing with words that are all short.
func keyword(arg []byte) string {
	word := bytes.Clone(arg[:min(len(arg), quotedBytes)])
	for i, b := range word {
		if 'A' <= b && b <= 'Z' {
			word[i] = b + 'a' - 'A'
		}
	}
	return string(word)
}

func subcommandSyntaxError(args [][]byte) string {
	return fmt.Sprintf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", args[1], strings.ToUpper(string(args[0])))
}

// finish replies with an error if there is a problem, and otherwise with OK.
func finish(c *Call, problem string) {
	if problem != "" {
		c.Out.Error(problem)
	} else {
		c.Out.OK()
	}
}
