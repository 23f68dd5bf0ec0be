package script_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"raftlist/fsm/reply"
	"raftlist/fsm/script"
)

// echoHost answers a command with its arguments.
type echoHost struct{ random *rand.Rand }

func newHost() echoHost { return echoHost{rand.New(rand.NewPCG(1, 2))} }

func (h echoHost) Random() *rand.Rand { return h.random }

func (echoHost) Call(args [][]byte, out *reply.Writer, _ int) (steps, droppedBytes int) {
	out.Array(len(args))
	for _, arg := range args {
		out.Bulk(arg)
	}
	return 0, 0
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
	} {
		f.Add(source, `{"a":[1,"\u00e9"]}`)
		f.Add(source, "%f[%w](.-)%b()%1%5.2s")
	}
	used := script.NewRunner()
	f.Fuzz(func(t *testing.T, source, arg string) {
		program, err := script.Compile(source)
		if err != nil {
			return
		}
		args := [][]byte{[]byte(arg)}
		var fresh reply.Writer
		steps := script.NewRunner().Run(program, newHost(), args, args, &fresh)
		if first, rest := reply.Cut(fresh.Bytes()); len(first) == 0 || len(rest) > 0 || bytes.Contains(first, []byte("fault in the interpreter")) {
			t.Fatalf("the reply is %q", fresh.Bytes())
		}
		for _, discard := range []bool{true, false} {
			again := reply.Writer{Discard: discard}
			if got := used.Run(program, newHost(), args, args, &again); got != steps || again.Size() != fresh.Size() ||
				!discard && !bytes.Equal(again.Bytes(), fresh.Bytes()) {
				t.Fatalf("a new runner gave %q in %d steps, and a used one %q in %d", fresh.Bytes(), steps, again.Bytes(), got)
			}
		}
	})
}

func BenchmarkSmallScript(b *testing.B) {
	program, err := script.Compile("if redis.call('get', KEYS[1])[2] == ARGV[1] then return 1 end return 0")
	if err != nil {
		b.Fatal(err)
	}
	runner, host, args := script.NewRunner(), newHost(), [][]byte{[]byte("lock")}
	b.ReportAllocs()
	for b.Loop() {
		runner.Run(program, host, args, args, &reply.Writer{Discard: true})
	}
}
