package script

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"raftlist/fsm/script/lua"
)

const (
	hashOperations = 30
	// keptReplyBytes of memory for replies are used again from one command to the next.
	keptReplyBytes = 1 << 20
)

func (r *Runner) basicRedisLibrary() *lua.Table {
	return lua.Library(map[string]lua.Native{
		"call":  func(t *lua.Thread, a lua.Args) { r.call(t, a, true) },
		"pcall": func(t *lua.Thread, a lua.Args) { r.call(t, a, false) },

		"error_reply": errorReply, "status_reply": statusReply, "sha1hex": sha1Hex, "setresp": r.setProtocol,
		"log":                func(*lua.Thread, lua.Args) {},
		"replicate_commands": func(t *lua.Thread, _ lua.Args) { t.Push(lua.Bool(true)) },
	}, map[string]lua.Value{
		"LOG_DEBUG": lua.Number(0), "LOG_VERBOSE": lua.Number(1), "LOG_NOTICE": lua.Number(2), "LOG_WARNING": lua.Number(3),
	})
}

func (r *Runner) call(t *lua.Thread, a lua.Args, raises bool) {
	r.replies.Reset()
	if args, problem := r.commandArguments(t, a.Values()); problem != "" {
		r.replies.Error(problem)
	} else {
		r.runCommand(t, args)
	}
	t.Allocate(r.replies.Size())
	rendered := r.replies.Bytes()
	value, _ := readReply(t, rendered)
	failed := rendered[0] == '-'
	if r.forgetReply(keptReplyBytes); raises && failed {
		t.Raise(value)
	}
	t.Push(value)
}

const keptArguments = 1024

func (r *Runner) runCommand(t *lua.Thread, args [][]byte) {
	var work Work
	room, rules := t.Room(), r.request.Rules
	t.Outside(func() { work = r.host.Call(args, &r.replies, room, t.Steps()) })
	if clear(args); cap(args) <= keptArguments {
		r.args = args
	}
	if work.Limit != lua.NoLimit {
		t.Halt(work.Limit)
	}
	t.Spend(rules.CommandOperations + work.Steps/rules.Evaluator.OperationSteps)
}

func (r *Runner) commandArguments(t *lua.Thread, values []lua.Value) (args [][]byte, problem string) {
	if len(values) == 0 {
		return nil, "ERR Please specify at least one argument for this redis lib call"
	}
	t.Spend(len(values) * r.request.Rules.ArgumentOperations)
	args = slices.Grow(r.args[:0], len(values))[:len(values)]
	for i, value := range values {
		switch v := value.(type) {
		case lua.String:
			t.Allocate(len(v))
			args[i] = v.Borrow()
		case lua.Number:
			if t.Overhead(4); lua.Number(int32(v.Int())) != v {
				t.Overhead(spellOperations)
			}
			args[i] = []byte(spell(v))
		default:
			clear(args)
			return nil, "ERR Lua redis lib command arguments must be strings or integers"
		}
	}
	return args, ""
}

// spell gives the shortest digits that read back as the same number, laid out as Redis does.
func spell(n lua.Number) string {
	f := float64(n)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return n.Format(17)
	}
	if f == math.Trunc(f) && math.Abs(f) <= 1<<62 {
		return strconv.FormatInt(int64(f), 10)
	}
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	_, fraction, _ := strings.Cut(mantissa, ".")
	if last := exponent - len(fraction); last >= 0 && last < 8 || last < 0 && (last > -7 || max(exponent, -exponent) < 4) {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return mantissa + "e" + power[:1] + strings.TrimLeft(power[1:], "0")
}

// tagged returns a table with one field, which is how Lua holds the replies that it has no type for.
func tagged(t *lua.Thread, tag string, value lua.Value) *lua.Table {
	table := t.NewTable()
	t.Set(table, t.Intern(tag), value)
	return table
}

func raiseError(t *lua.Thread, text string) { t.Raise(tagged(t, "err", lua.String(text))) }

const errReplyArguments = lua.String("ERR wrong number or type of arguments")

func errorReply(t *lua.Thread, a lua.Args) {
	text, ok := a.At(0).(lua.String)
	if !ok || a.Len() != 1 {
		text = errReplyArguments
	}
	t.Allocate(len(text))
	message := strings.TrimPrefix(untilZero(string(text)), "-")
	if !strings.Contains(message, " ") {
		message = "ERR " + message
	}
	t.Push(tagged(t, "err", t.NewString(strings.TrimRight(message, "\r\n"))))
}

func statusReply(t *lua.Thread, a lua.Args) {
	if text, ok := a.At(0).(lua.String); ok && a.Len() == 1 {
		t.Push(tagged(t, "ok", text))
	} else {
		t.Push(tagged(t, "err", errReplyArguments))
	}
}

func sha1Hex(t *lua.Thread, a lua.Args) {
	if a.Len() != 1 {
		raiseError(t, "ERR wrong number of arguments")
	}
	text, _ := t.ToString(a.At(0))
	t.Spend(hashOperations + len(text)/8)
	t.Allocate(64)
	t.Push(lua.String(Digest(lua.String(text).Borrow())))
}

func (r *Runner) setProtocol(t *lua.Thread, a lua.Args) {
	version, _ := t.ToNumber(a.At(0))
	if a.Len() != 1 {
		raiseError(t, "ERR redis.setresp() requires one argument.")
	} else if version != 2 && version != 3 {
		raiseError(t, "ERR RESP version must be 2 or 3.")
	}
	r.replies.RESP3 = version == 3
}

// untilZero cuts a text where C would.
func untilZero(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return text
}
