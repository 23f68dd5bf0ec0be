package script

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/quota"
	"raftlist/fsm/reply"
	"raftlist/fsm/script/lua"
)

// scriptOverdraft is how far past the memory limit a script that has written may go,
// so that one which moves a job is not refused between the pop and the push.
const scriptOverdraft = 32 << 20

// scriptHost runs a script's commands.
type scriptHost struct {
	inner      command.Call
	rules      *Rules
	dispatcher Dispatcher
	limits     lua.Limits
	readOnly   bool
	// stepsBefore is what the op had spent when the script began.
	stepsBefore int
}

func (s *Scripts) runScript(c *command.Call, cached *cachedScript, keyCount int) {
	if !s.compile(c, cached) {
		return
	}
	s.shelve(cached, cached.shelf)
	rules := s.dispatcher.ScriptRules()
	if rules.ObeysShebang && !admit(c, cached.program) {
		return
	}
	request := Request{Program: cached.program, Keys: c.Args[3 : 3+keyCount], Args: c.Args[3+keyCount:], Rules: rules}
	request.Limits, request.ReplySize = rules.Bounds.limits(c, s.quota)
	host := &s.host
	*host = scriptHost{inner: *c, dispatcher: s.dispatcher, rules: rules, limits: request.Limits, readOnly: cached.program.ReadOnly || !c.Row.Is(command.Write), stepsBefore: c.Steps}
	if host.inner.Mode = command.InScript; rules.ObeysShebang && cached.program.AllowsOOM {
		host.inner.Overdraft = scriptOverdraft
		c.AllowOOM()
	}
	outcome := s.runner.Run(request, host, c.Out)
	c.Spend(outcome.Steps)
	// A script that fails because a queue is full may have taken out the job that it could not put down.
	if rules.Bounds.shared && (outcome.Limit != lua.NoLimit || host.inner.Refused != "") {
		c.LimitMet = outcome.Error
	}
	host.inner.Args, host.inner.Out = nil, nil
}

// admit answers with an error if a script's first line says that it may write, and it may not.
func admit(c *command.Call, p *Program) bool {
	switch {
	case !p.HasShebang || p.ReadOnly:
		return true
	case !p.AllowsOOM && !c.HasRoom(0):
		c.MeetLimit(quota.ErrOutOfMemory)
	case !c.Row.Is(command.Write):
		c.Out.Error("ERR Can not execute a script with write flag using *_ro command.")
	default:
		return true
	}
	return false
}

func (h *scriptHost) Resolve(args [][]byte) *command.Row {
	if row := h.dispatcher.Resolve(args); row != nil && !row.Is(command.Internal) {
		return row
	}
	return nil
}

func (h *scriptHost) Random() *rand.Rand { return h.inner.Random() }

func (h *scriptHost) Explain(limit lua.Limit) string {
	switch limit {
	case lua.CommandLimit:
		return h.inner.LimitMet
	case lua.ReplyLimit:
		return fmt.Sprintf("ERR the script's result passed the limit on a reply, %d MiB, and nothing was changed; return less", h.inner.MaxReplyBytes()>>20)
	}
	whole := h.limits
	whole.Steps += h.stepsBefore
	return h.rules.Bounds.explain(limit, whole)
}

func (h *scriptHost) Call(args [][]byte, out *reply.Writer, replyBytes, stepsSoFar int) Work {
	c, before := &h.inner, 0
	if h.rules.Bounds.shared {
		before = h.stepsBefore + stepsSoFar
	}
	c.Out, c.ReplyLimit, c.Steps = out, replyBytes, before
	h.run(args)
	work := Work{Steps: c.Steps - before}
	if c.ReplyLimit != replyBytes { // Dispatch dropped the reply.
		work.Limit = lua.MemoryLimit
	} else if h.rules.Bounds.shared && c.StepsLeft() < 0 {
		work.Limit = lua.StepLimit
	} else if h.rules.Bounds.shared && c.LimitMet != "" {
		work.Limit = lua.CommandLimit
	}
	return work
}

func (h *scriptHost) run(args [][]byte) {
	c, out := &h.inner, h.inner.Out
	switch row := h.Resolve(args); {
	case row == nil:
		out.Error(h.unknownCommand(args))
	case !row.Accepts(len(args)):
		out.Error("ERR Wrong number of args calling Redis command from script")
	case h.readOnly && row.Is(command.Write) && !row.Is(command.NoScript):
		out.Error("ERR Write commands are not allowed from read-only scripts.")
	case row.RunInScript != nil:
		c.Args = args
		row.RunInScript(c)
	case !row.Replicated() || row.Is(command.NoScript):
		out.Error(command.ErrNotInScript)
	case h.rules.Bounds.boundsArguments && slices.ContainsFunc(args, func(arg []byte) bool { return len(arg) > command.MaxElementBytes }):
		c.MeetLimit("ERR a command's argument is longer than 16 MiB, and nothing was changed")
	default:
		h.dispatcher.Dispatch(c, row, entry.Command{DB: c.DB, Args: args})
		if row.Is(command.Write) && out.Bytes()[0] != '-' {
			c.Overdraft = scriptOverdraft
		}
	}
}

// unknownCommand starts as Redis's error does. That names no command, but here one may be missing that Redis has.
func (h *scriptHost) unknownCommand(args [][]byte) string {
	const text, quotedBytes = "ERR Unknown Redis command called from script", 128
	if !h.rules.NamesUnknownCommands {
		return text
	}
	clip := func(word []byte) string { return untilZero(string(word[:min(len(word), quotedBytes)])) }
	name := clip(args[0])
	if h.Resolve(args[:1]) != nil {
		name += " " + clip(args[1])
	}
	return text + ": '" + name + "'"
}
