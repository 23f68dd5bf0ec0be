// Package script runs Lua scripts as Redis does: its redis and cjson libraries, conversions and errors.
package script

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"raftlist/fsm/reply"
	"raftlist/fsm/script/lua"
)

// Program is a compiled script. It never changes.
type Program struct {
	// ReadOnly is set by a first line with the flag no-writes.
	ReadOnly bool

	digest string
	main   *lua.Function
}

// Digest returns the name of a script: its SHA-1 in lower case.
func Digest(source []byte) string {
	sum := sha1.Sum(source)
	return hex.EncodeToString(sum[:])
}

// CompileSteps is the work of compiling a script.
func CompileSteps(source []byte) int { return lua.CompileSteps(len(source)) }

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

// Host is the store that a script works on.
type Host interface {
	// Call runs a command and writes one reply. It returns the work done, in the script's
	// steps, and the size of a reply that it gave up on for passing replyBytes.
	Call(args [][]byte, out *reply.Writer, replyBytes int) (steps, droppedBytes int)
	// Random is the source of math.random.
	Random() *rand.Rand
}

// Runner runs one script at a time. No result depends on what it ran before.
type Runner struct {
	thread      lua.Thread
	environment *lua.Environment
	host        Host
	// replies holds the reply to the script's latest command, in the protocol that the script chose.
	replies reply.Writer
}

// NewRunner returns a Runner.
func NewRunner() *Runner {
	r := &Runner{}
	r.environment = lua.NewEnvironment(map[string]lua.Value{"redis": r.redisLibrary(), "cjson": jsonLibrary()},
		func() float64 { return r.host.Random().Float64() })
	return r
}

// Run runs a script, writes its one reply and returns the steps that it took.
func (r *Runner) Run(p *Program, host Host, keys, args [][]byte, out *reply.Writer) (steps int) {
	const keptReplyBytes = 64 << 10
	t, start := &r.thread, out.Mark()
	r.host, r.replies.RESP3 = host, false
	var message string
	failure := t.Run(r.environment, func() {
		t.Define("KEYS", stringTable(t, keys))
		t.Define("ARGV", stringTable(t, args))
		if failure := t.Try(func() { r.writeReply(t.Call(p.main), out) }); failure != nil {
			message = p.explain(errorText(t, failure.Value), failure.Place)
		}
	})
	if failure != nil {
		message = p.explain(fmt.Sprint("ERR ", failure.Value), failure.Place)
	}
	if message != "" {
		out.Rewind(start)
		out.Error(message)
	}
	if r.host = nil; cap(r.replies.Bytes()) > keptReplyBytes {
		r.replies = reply.Writer{}
	}
	return t.Steps()
}

func (p *Program) explain(text string, place lua.Place) string {
	if place == (lua.Place{}) {
		return text + " script: " + p.digest
	}
	return text + " script: " + p.digest + ", on @" + place.String() + "."
}

func errorText(t *lua.Thread, raised lua.Value) string {
	table, ok := raised.(*lua.Table)
	if !ok {
		return "ERR " + untilZero(t.Describe(raised))
	}
	if text, ok := t.ToString(t.Get(table, lua.String("err"))); ok {
		return untilZero(text)
	}
	return "ERR unknown error"
}

func stringTable(t *lua.Thread, all [][]byte) *lua.Table {
	items := make([]lua.Value, len(all))
	for i, each := range all {
		t.Allocate(len(each))
		items[i] = lua.String(each)
	}
	return t.NewTable(items...)
}
