package fsm

import (
	"math/rand/v2"
	"strconv"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

const (
	// stepsPerScriptStep is how many elements could be passed over in the time of one step of Lua.
	stepsPerScriptStep = 4
	// scriptOverdraft is how far past the memory limit a script that has written may go,
	// so that one which moves a job is not refused between the pop and the push.
	scriptOverdraft = 32 << 20
)

// scriptHost runs a script's commands.
type scriptHost struct {
	inner    call
	readOnly bool
}

func (c *call) runScript(cached *cachedScript, keyCount int) {
	if !c.compile(cached) {
		return
	}
	c.machine.scripts.shelve(cached, cached.shelf)
	host := &scriptHost{inner: *c, readOnly: cached.program.ReadOnly || !c.command.Is(Write)}
	host.inner.mode = inScript
	keys, args := c.args[3:3+keyCount], c.args[3+keyCount:]
	c.spend(c.machine.scripts.runner.Run(cached.program, host, keys, args, c.out) * stepsPerScriptStep)
}

func (h *scriptHost) Random() *rand.Rand { return h.inner.random() }

func (h *scriptHost) Call(args [][]byte, out *reply.Writer, replyBytes int) (steps, droppedBytes int) {
	c := &h.inner
	c.out, c.replyLimit, c.steps = out, replyBytes, 0
	switch row := c.machine.commands.Resolve(args); {
	case row == nil || row.Is(Internal):
		out.Error("ERR Unknown Redis command called from script")
	case !row.Accepts(len(args)):
		out.Error("ERR Wrong number of args calling Redis command from script")
	case h.readOnly && row.Is(Write) && !row.Is(NoScript):
		out.Error("ERR Write commands are not allowed from read-only scripts.")
	case !row.Replicated() || row.Is(NoScript) || row.Group == "transactions":
		h.answerForConnection(row, args)
	default:
		c.dispatch(entry.Command{DB: c.db, Args: args})
		if row.Is(Write) && out.Bytes()[0] != '-' {
			c.overdraft = scriptOverdraft
		}
	}
	if c.replyLimit != replyBytes { // Dispatch dropped the reply.
		droppedBytes = replyBytes + 1
	}
	return c.steps / stepsPerScriptStep, droppedBytes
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
