// Package script runs Lua scripts as Redis does: EVAL and its cache, Redis's libraries, conversions and errors.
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
	// HasShebang is set by a first line that starts with #!, and ReadOnly and AllowsOOM by its flags no-writes and allow-oom.
	HasShebang, ReadOnly, AllowsOOM bool

	digest string
	rules  *Rules
	main   *lua.Chunk
}

// Digest returns the name of a script: its SHA-1 in lower case.
func Digest(source []byte) string {
	sum := sha1.Sum(source)
	return hex.EncodeToString(sum[:])
}

// Compile compiles a script for runs under some rules. An error's text lacks only the code ERR to be a reply.
func Compile(source string, rules *Rules) (*Program, error) {
	p := &Program{digest: Digest([]byte(source)), rules: rules}
	if strings.HasPrefix(source, "#!") && len(source) <= lua.MaxSourceBytes {
		line, _, ended := strings.Cut(source, "\n")
		if !ended {
			return nil, refusal("Invalid script shebang")
		}
		if err := p.readShebang(strings.Fields(line)); err != nil {
			return nil, err
		}
		p.HasShebang, source = true, source[len(line):]
	}
	var err error
	if p.main, err = lua.Compile("user_script", source, &rules.Evaluator); err != nil {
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
			case "allow-oom":
				p.AllowsOOM = true
			case "", "allow-stale", "no-cluster", "allow-cross-slot-keys":
			default:
				return refusal("Unexpected flag in script shebang: " + flag)
			}
		}
	}
	return nil
}
