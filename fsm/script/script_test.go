package script_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"raftlist/fsm/command"
	"raftlist/fsm/reply"
	"raftlist/fsm/script"
	"raftlist/fsm/script/lua"
)

// echoHost answers a command with its arguments.
type echoHost struct{ random *rand.Rand }

func newHost() echoHost { return echoHost{rand.New(rand.NewPCG(1, 2))} }

func (h echoHost) Random() *rand.Rand { return h.random }

func (echoHost) Resolve([][]byte) *command.Row { return nil }

func (echoHost) Explain(limit lua.Limit) string { return fmt.Sprint("ERR limit ", limit) }

func (echoHost) Call(args [][]byte, out *reply.Writer, _, _ int) script.Work {
	out.Array(len(args))
	for _, arg := range args {
		out.Bulk(arg)
	}
	return script.Work{}
}

// smallRequest has limits so low that short scripts meet them, and take many a census.
func smallRequest(program *script.Program, args [][]byte) script.Request {
	return script.Request{Program: program, Keys: args, Args: args, Rules: rules, ReplySize: 1 << 20,
		Limits: lua.Limits{Steps: 200_000, Bytes: 64 << 10, Depth: 100, Stack: 1000, Results: 100}}
}

var rules = &script.Rules{
	Evaluator: lua.Rules{OperationSteps: 2, MatchSteps: 1, AllocatedBytes: 16, OverheadSteps: 1, LevelBytes: 16,
		SkipsToLiterals: true, FreesGarbage: true, ReportsEveryLimit: true, HashesTables: true, Complete: true},
	Libraries: []script.Library{script.Redis(), script.CJSON(), script.MessagePack(), script.Struct()}, JSONDepth: 20, AllReplyTypes: true,
}

// FuzzScripts checks that no source faults the interpreter, and that a runner's past does not show.
func FuzzScripts(f *testing.F) {
	for _, source := range []string{
		"return redis.call('x', KEYS[1], unpack(ARGV))",
		"redis.setresp(3) math.randomseed(7) return {tostring({}), math.random(99), true}",
		"return {tostring(type), math.random(), math.random(5, 1e9), false, 2 ^ 0.1 .. '', bit.tohex(1, -2)}",
		"local t = {b = 1, 2, [2.5] = 3} for k in pairs(t) do t[k] = nil end table.insert(t, 1, 2) table.sort(t) return t",
		"return {ARGV[1]:gsub(ARGV[1], ARGV[1]), ARGV[1]:format(1, 2), ('a(b)'):find(ARGV[1], -2)}",
		"return cjson.encode(cjson.decode(ARGV[1]))",
		"local function f(a, ...) repeat local b = a until function() return b end return select(-1, ...) end return f(1, 2)",
		"return {pcall(rawset, string, 'x', 1), xpcall(loadstring(ARGV[1]), error), string.x}",
		"local s = 'xa(b)cab.abc' return {{s:find(ARGV[1])}, {s:match(ARGV[1], 3)}, s:gsub(ARGV[1], '<%0>')}",
		"local t, u = {}, {} for i = 1, 999 do t[-i], t[9-i], u[i%9] = ('x'):rep(i), nil, tostring({}) .. i end return {next(t), u}",
		"local o = setmetatable({}, {__concat = function(a, b) return {a, b} end, __call = pcall}) function o.x:y(...) end return o(o .. 1 .. o)",
		"local s = ARGV[1]:rep(30) for a, b in s:gmatch('(.-)a(.)') do while #s > 9 do s = s:sub(2) end end ::a:: goto a",
		"local s = cjson.encode{1 / 3, [9] = 1} cjson.encode_number_precision(2) return {s, cjson.new().encode_max_depth(ARGV[1]:len())}",
		"local function f(...) return {[arg] = 1, [f] = 2, [{}] = 3, nil, #arg, unpack(arg)} end return cmsgpack.pack(f(1, nil, 3, nil))",
		"if 0x1 then elseif [==[a]==] then do return '\\1', -1e-9 % #{}, not nil end else --[[ ]] f'x'{}:g() end",
	} {
		f.Add(source, `{"a":[1,"\u00e9"]}`)
		f.Add(source, "a(.-)b.-c?")
		f.Add(source, "%f[%w](.-)%b()%1%5.2s")
	}
	used, plainRules := script.NewRunner(), *rules
	plainRules.Evaluator.SkipsToLiterals = false
	f.Fuzz(func(t *testing.T, source, arg string) {
		program, err := script.Compile(source, rules)
		if err != nil {
			if strings.HasSuffix(err.Error(), "fault in the compiler; please report it") {
				t.Fatal(err)
			}
			return
		}
		request := smallRequest(program, [][]byte{[]byte(arg)})
		var fresh reply.Writer
		outcome := script.NewRunner().Run(request, newHost(), &fresh)
		if first, rest := reply.Cut(fresh.Bytes()); len(first) == 0 || len(rest) > 0 || outcome.Limit == lua.Fault {
			t.Fatalf("the reply is %q", fresh.Bytes())
		}
		var plain reply.Writer
		plainRequest := request
		plainRequest.Rules = &plainRules
		if used.Run(plainRequest, newHost(), &plain).Limit == lua.NoLimit && outcome.Limit == lua.NoLimit && !bytes.Equal(plain.Bytes(), fresh.Bytes()) {
			t.Fatalf("the reply is %q, but %q without shortcuts in patterns", fresh.Bytes(), plain.Bytes())
		}
		for _, discard := range []bool{true, false} {
			again := reply.Writer{Discard: discard}
			if got := used.Run(request, newHost(), &again); got != outcome || again.Size() != fresh.Size() ||
				!discard && !bytes.Equal(again.Bytes(), fresh.Bytes()) {
				t.Fatalf("a new runner gave %q with %v, and a used one %q with %v", fresh.Bytes(), outcome, again.Bytes(), got)
			}
		}
	})
}

func BenchmarkSmallScript(b *testing.B) {
	program := mustCompile(b, "if redis.call('get', KEYS[1])[2] == ARGV[1] then return 1 end return 0")
	runner, host, request := script.NewRunner(), newHost(), smallRequest(program, [][]byte{[]byte("lock")})
	b.ReportAllocs()
	for b.Loop() {
		runner.Run(request, host, &reply.Writer{Discard: true})
	}
}
