package fsm

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/fsm/script"
	"raftlist/fsm/script/lua"
)

// scriptOverdraft is how far past the memory limit a script that has written may go,
// so that one which moves a job is not refused between the pop and the push.
const scriptOverdraft = 32 << 20

// scriptHost runs a script's commands.
type scriptHost struct {
	inner    call
	rules    *scriptRules
	limits   lua.Limits
	readOnly bool
	// stepsBefore is what the op had spent when the script began.
	stepsBefore int
}

func (c *call) runScript(cached *cachedScript, keyCount int) {
	if !c.compile(cached) {
		return
	}
	c.machine.scripts.shelve(cached, cached.shelf)
	rules := c.scriptRules()
	request := script.Request{Program: cached.program, Keys: c.args[3 : 3+keyCount], Args: c.args[3+keyCount:], Rules: &rules.Rules}
	request.Limits, request.ReplySize = rules.bounds(c)
	host := &c.machine.scripts.host
	*host = scriptHost{inner: *c, rules: rules, limits: request.Limits, readOnly: cached.program.ReadOnly || !c.command.Is(Write), stepsBefore: c.steps}
	host.inner.mode = inScript
	outcome := c.machine.scripts.runner.Run(request, host, c.out)
	c.spend(outcome.Steps)
	// A script that fails because a queue is full may have taken out the job that it could not put down.
	if rules.sharesLimits && (outcome.Limit != lua.NoLimit || host.inner.refused != "") {
		c.limitMet = outcome.Error
	}
	host.inner.args, host.inner.out = nil, nil
}

func (h *scriptHost) Random() *rand.Rand { return h.inner.random() }

func (h *scriptHost) Explain(limit lua.Limit) string {
	if limit == lua.CommandLimit {
		return h.inner.limitMet
	}
	whole := h.limits
	whole.Steps += h.stepsBefore
	return h.rules.explain(limit, whole)
}

func (h *scriptHost) Call(args [][]byte, out *reply.Writer, replyBytes, stepsSoFar int) script.Work {
	c, before := &h.inner, 0
	if h.rules.sharesLimits {
		before = h.stepsBefore + stepsSoFar
	}
	c.out, c.replyLimit, c.steps = out, replyBytes, before
	h.run(args)
	work := script.Work{Steps: c.steps - before}
	if c.replyLimit != replyBytes { // Dispatch dropped the reply.
		work.Limit = lua.MemoryLimit
	} else if h.rules.sharesLimits && c.stepsLeft() < 0 {
		work.Limit = lua.StepLimit
	} else if h.rules.sharesLimits && c.limitMet != "" {
		work.Limit = lua.CommandLimit
	}
	return work
}

func (h *scriptHost) run(args [][]byte) {
	c, out := &h.inner, h.inner.out
	switch row := c.machine.resolve(args); {
	case row == nil || row.Is(Internal):
		out.Error("ERR Unknown Redis command called from script")
	case !row.Accepts(len(args)):
		out.Error("ERR Wrong number of args calling Redis command from script")
	case h.readOnly && row.Is(Write) && !row.Is(NoScript):
		out.Error("ERR Write commands are not allowed from read-only scripts.")
	case !row.Replicated() || row.Is(NoScript) || row.Group == "transactions":
		h.answerForConnection(row, args)
	case h.rules.boundsArguments && slices.ContainsFunc(args, func(arg []byte) bool { return len(arg) > MaxElementBytes }):
		c.meetLimit("ERR a command's argument is longer than 16 MiB, and nothing was changed")
	default:
		c.dispatchAs(row, entry.Command{DB: c.db, Args: args})
		if row.Is(Write) && out.Bytes()[0] != '-' {
			c.overdraft = scriptOverdraft
		}
	}
}

// answerForConnection answers the few commands of a connection that mean something in a script.
func (h *scriptHost) answerForConnection(row *Command, args [][]byte) {
	switch out := h.inner.out; {
	case row.Name == "ping" && len(args) == 1:
		out.Status("PONG")
	case row.Name == "ping" && len(args) == 2, row.Name == "echo":
		out.Bulk(args[1])
	case row.Name == "select":
		if db, err := strconv.Atoi(string(args[1])); err != nil {
			out.Error(errNotInteger)
		} else if db < 0 || db >= entry.Databases {
			out.Error("ERR DB index is out of range")
		} else {
			h.inner.db = db
			out.OK()
		}
	default:
		out.Error("ERR This Redis command is not allowed from script")
	}
}
