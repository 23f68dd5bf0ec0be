// Package script runs Lua scripts as Redis does: EVAL and its cache, the redis and cjson libraries, conversions and errors.
package script

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"strings"

	"raftlist/fsm/script/lua"
)

// Program is a compiled script. It never changes.
type Program struct {
	// ReadOnly is set by a first line with the flag no-writes.
	ReadOnly bool

	digest string
	main   *lua.Chunk
}

// Digest returns the name of a script: its SHA-1 in lower case.
func Digest(source []byte) string {
	sum := sha1.Sum(source)
	return hex.EncodeToString(sum[:])
}

// Compile compiles a script. An error's text lacks only the code ERR to be a reply.
func Compile(source string) (*Program, error) {
	p := &Program{digest: Digest([]byte(source))}
	if strings.HasPrefix(source, "#!") && len(source) <= lua.MaxSourceBytes {
		line, _, ended := strings.Cut(source, "\n")
		if !ended {
			return nil, refusal("Invalid script shebang")
		}
		if err := p.readShebang(strings.Fields(line)); err != nil {
			return nil, err
		}
		source = source[len(line):]
	}
	var err error
	if p.main, err = lua.Compile("user_script", source); err != nil {
		return nil, refusal("Error compiling script (new function): " + err.Error())
	}
	return p, nil
}

// refusal makes an error of a text in Redis's words.
func refusal(text string) error { return errors.New(text) }

func (p *Program) readShebang(words []string) error {
	if words[0] != "#!lua" {
		return refusal("Unexpected engine in script shebang: " + words[0])
	}
	for _, word := range words[1:] {
		flags, ok := strings.CutPrefix(word, "flags=")
		if !ok {
			return refusal("Unknown lua shebang option: " + word)
		}
		for flag := range strings.SplitSeq(flags, ",") {
			switch flag {
			case "no-writes":
				p.ReadOnly = true
			case "", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys":
			default:
				return refusal("Unexpected flag in script shebang: " + flag)
			}
		}
	}
	return nil
}
