package script

import (
	"cmp"
	"math/rand/v2"

	"raftlist/fsm/command"
	"raftlist/fsm/reply"
	"raftlist/fsm/script/lua"
)

// Host is the store that a script works on.
type Host interface {
	// Call runs a command and writes one reply, unless that would pass replyBytes. The script has taken stepsSoFar.
	// It must neither change nor keep args.
	Call(args [][]byte, out *reply.Writer, replyBytes, stepsSoFar int) Work
	// Resolve returns the command that arguments name, or nil if a client could not send it.
	Resolve(args [][]byte) *command.Row
	// Random is the source of math.random.
	Random() *rand.Rand
	// Explain returns the error, with its code, for a limit that ended the script.
	Explain(lua.Limit) string
}

// Work is what a command took.
type Work struct {
	Steps int
	// Limit ends the script. It is MemoryLimit for a reply that passed replyBytes.
	Limit lua.Limit
}

// Request is one run of a script.
type Request struct {
	Program    *Program
	Keys, Args [][]byte
	Rules      *Rules
	Limits     lua.Limits
	// ReplySize is the size that the writer of the result must not pass.
	ReplySize int
}

// Outcome is how a run ended.
type Outcome struct {
	Steps int
	// Error is the reply, if that was an error, and Limit its reason, if that was a limit.
	Error string
	Limit lua.Limit
}

// Runner runs one script at a time. No result depends on what it ran before.
type Runner struct {
	thread       lua.Thread
	environments map[*Rules]*lua.Environment
	request      Request
	host         Host
	// replies holds the reply to the script's latest command, in the protocol that the script chose.
	replies reply.Writer
	// args is room for a command's arguments.
	args [][]byte
	// json has the settings of the library cjson.
	json jsonCodec
}

// NewRunner returns a Runner.
func NewRunner() *Runner { return &Runner{environments: map[*Rules]*lua.Environment{}} }

func (r *Runner) environment(rules *Rules) *lua.Environment {
	if r.environments[rules] == nil {
		libraries := map[string]lua.Value{}
		for _, library := range rules.Libraries {
			libraries[library.name] = library.open(r)
		}
		r.environments[rules] = lua.NewEnvironment(&rules.Evaluator, libraries, func() float64 { return r.host.Random().Float64() })
	}
	return r.environments[rules]
}

// Run runs a script and writes its one reply.
func (r *Runner) Run(request Request, host Host, out *reply.Writer) (outcome Outcome) {
	t, p, start := &r.thread, request.Program, out.Mark()
	r.request, r.host, r.replies.RESP3, r.json = request, host, false, newJSONCodec(request.Rules)
	var raised *lua.Error
	halted := t.Run(r.environment(request.Rules), &request.Rules.Evaluator, request.Limits, func() {
		t.Define(lua.String("KEYS"), stringTable(t, request.Keys))
		t.Define(lua.String("ARGV"), stringTable(t, request.Args))
		raised = t.Try(func() {
			result := t.Call(p.main.Function())
			t.Hold(result)
			outcome.Error = r.writeReply(result, out)
		})
		if raised != nil {
			t.Hold(raised.Value)
			outcome.Error = errorText(t, raised.Value)
		}
	})
	if failure := cmp.Or(halted, raised); failure != nil {
		if outcome.Limit = failure.Limit; failure.Limit != lua.NoLimit {
			outcome.Error = host.Explain(failure.Limit)
		}
		outcome.Error = p.locate(outcome.Error, failure.Place)
		out.Rewind(start)
		out.Error(outcome.Error)
	}
	r.request, r.host, outcome.Steps = Request{}, nil, t.Steps()
	r.forgetReply(64 << 10)
	return outcome
}

// forgetReply empties the writer of replies, and lets go of its memory if that is more than keptBytes.
func (r *Runner) forgetReply(keptBytes int) {
	if r.replies.Reset(); cap(r.replies.Bytes()) > keptBytes {
		r.replies = reply.Writer{RESP3: r.replies.RESP3}
	}
}

func (p *Program) locate(text string, place lua.Place) string {
	if place == (lua.Place{}) {
		return text + " script: " + p.digest
	}
	return text + " script: " + p.digest + ", on @" + place.String() + "."
}

func errorText(t *lua.Thread, raised lua.Value) string {
	table, ok := raised.(*lua.Table)
	if !ok {
		return "ERR " + string(t.NewString(untilZero(t.Describe(raised))))
	}
	if text, ok := t.ToString(t.Get(table, lua.String("err"))); ok {
		return string(t.NewString(untilZero(text)))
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
