package fsm

import (
	"runtime"
	"strconv"
	"strings"
	"testing"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/quota"
	"raftlist/fsm/reply"
)

const (
	// smallMachine gives a script 16 MiB.
	smallMachine = 64 << 20
	// spendSteps takes 12,000,000 steps in next to no time, since each comparison ends at its second byte.
	spendSteps = "('a'):rep(2^15 + 6000):find('a' .. ('b'):rep(2^15), 1, true) "
	runaway    = "while true do local _ = " + spendSteps + "end"
)

func TestAScriptThatMeetsALimitIsUndoneAndSaysSo(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{runaway, "500000000 steps, and nothing was changed; do less in one script, or raise script-limit-factor"},
		{"local t = {} for i = 1, 99 do t[i] = ('x'):rep(2^20) end", "16 MiB in use, and nothing was changed; do less in one script, or raise script-limit-factor"},
		{"local function f() f() end f()", "nested calls and values, and nothing was changed"},
		{"('a'):rep(1e5):find(('a?'):rep(1e5))", "nested calls and values, and nothing was changed"},
		{"local function f(...) f(1, ...) end f(unpack({}, 1, 7000))", "nothing was changed"},
		{"loadstring('return 1' .. ('+1'):rep(300))", "too long or too complex, and nothing was changed"},
		{"redis.call('rpush', 'big', ('x'):rep(2^20)) for i = 1, 9 do redis.call('rpush', 'big', redis.call('lindex', 'big', 0)) end " +
			"redis.pcall('lrange', 'big', 0, -1)", "16 MiB in use, and nothing was changed"},
		{"local s = ('x'):rep(2^20) for i = 1, 1/0 do redis.pcall('hset', 'big', i, s) end", "-OOM"},
	} {
		m := newScriptMachine(t, entry.Newest, smallMachine)
		m.do("RPUSH", "jobs", "a")
		if got, _ := m.eval("redis.call('lpop', 'jobs') pcall(function() local _ _ = 1; " + c.source + " end) return 1"); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.source, got, c.want)
		}
		m.expectCount(1, "LLEN", "jobs")
	}
}

func TestAScriptThatEndsInAnErrorOfALimitIsUndone(t *testing.T) {
	m := newScriptMachine(t, entry.Newest, gibibyte)
	m.do("RPUSH", "jobs", "a")
	m.do("RPUSH", "full", "b")
	m.do("Q.POLICY", "SET", "full", "max-length", "1")
	for source, want := range map[string]string{
		"return unpack({}, 1, 9000)":             "8000 values at once, and nothing was changed",
		"return ('x'):rep(9000):byte(1, -1)":     "8000 values at once, and nothing was changed",
		"local t = {} t[1] = t return t":         "nested calls and values, and nothing was changed",
		"redis.call('rpush', 'full', 1)":         "-QUEUEFULL",
		"return redis.pcall('rpush', 'full', 1)": "-QUEUEFULL",
	} {
		if got, _ := m.eval("redis.call('lpop', 'jobs') " + source); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
		m.expectCount(1, "LLEN", "jobs")
	}
	// As in Redis, a script may catch these and go on.
	m.expectCount(0, "EVAL", "redis.call('lpop', 'jobs') redis.pcall('rpush', 'full', 1) return pcall(unpack, {}, 1, 9000) or "+
		"pcall(cjson.decode, ('['):rep(1e5)) or 0", "0")
	m.expectCount(0, "LLEN", "jobs")
}

func TestAResultPastTheLimitOnAReplyUndoesItsScript(t *testing.T) {
	m := newScriptMachine(t, entry.Newest, 16*gibibyte)
	m.do("RPUSH", "jobs", "a")
	source := "redis.call('lpop', 'jobs') local s = ('x'):rep(2^20) for i = 1, 10 do s = {s, s} end return s"
	out := reply.Writer{Discard: true}
	if m.runOp(command.Client{Node: 1}, entry.Op{Commands: []entry.Command{scriptCommand("EVAL", source, "0")}}, &out); out.Size() > 1000 {
		t.Errorf("the reply has %d bytes", out.Size())
	}
	m.expectCount(1, "LLEN", "jobs")
}

func TestTheLimitFactorRaisesEveryBound(t *testing.T) {
	for _, source := range []string{
		"for i = 1, 50 do local _ = " + spendSteps + "end",
		"local t = {} for i = 1, 20 do t[i] = ('x'):rep(2^20) end",
		"local function f(n) if n > 0 then f(n - 1) end end f(2500)",
		"unpack({}, 1, 9000)",
	} {
		m := newScriptMachine(t, entry.Newest, smallMachine)
		if got, _ := m.eval(source + " return 1"); !strings.Contains(got, quota.LimitFactorSetting) {
			t.Errorf("%s: got %q", source, got)
		}
		m.do(SetLimitFactor, "2")
		m.expectCount(1, "EVAL", source+" return 1", "0")
	}
}

func TestRunawaysShareTheStepsOfATransactionAndTakeTurnsInAPipeline(t *testing.T) {
	m, command := newScriptMachine(t, entry.Newest, gibibyte), scriptCommand("EVAL", runaway, "0")
	long := scriptCommand("EVAL", "for i = 1, 30 do local _ = "+spendSteps+"end", "0")
	for _, each := range []entry.Command{command, long} {
		got, steps := m.perform(entry.Op{Transaction: true, Commands: []entry.Command{each, each, each}})
		if !strings.HasPrefix(got, "-EXECABORT") || !strings.Contains(got, "500000000 steps") || steps > 501_000_000 {
			t.Errorf("a transaction gave %q in %d steps", got, steps)
		}
	}
	op := entry.Op{Commands: []entry.Command{command}}
	ops := entry.Ops(nil).Append(op).Append(op)
	runs := m.apply(entry.Newest, entry.Batch{Runs: []entry.Run{{Conn: 1, Ops: ops}, {Conn: 2, Ops: ops}}}).Runs
	if done := runs[0].Done + runs[1].Done; done != 1 {
		t.Errorf("one batch ran %d runaways", done)
	}
}

func TestScriptMemoryFollowsTheSmallestMemberAndMaxmemory(t *testing.T) {
	for _, c := range []struct{ machine, maxMemory, wantMiB int64 }{
		{gibibyte, 0, 256}, {gibibyte / 4, 0, 64}, {64 * gibibyte, 0, 2048}, {0, 0, 2048}, {1 << 20, 0, 16},
		{gibibyte, 1, 128}, {64 * gibibyte, 100 << 20, 328}, {gibibyte, 1<<63 - 1, 256},
	} {
		m := newScriptMachine(t, entry.Newest, c.machine)
		m.do(SetMaxMemory, strconv.FormatInt(c.maxMemory, 10))
		if got, _ := m.eval("return ('x'):rep(2^40)"); !strings.Contains(got, " "+strconv.FormatInt(c.wantMiB, 10)+" MiB in use") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// freshText gives a new MiB at each call of fresh, and takes the last one out of all variables at a call of take.
const freshText = "local one, kept = ('x'):rep(2^20) local function fresh() return one .. 1 end " +
	"local function take() local text = kept kept = nil return text end "

func TestWhatAScriptCanReachCountsWhereverItIsKept(t *testing.T) {
	for name, body := range map[string]string{
		"a local":      "local s = fresh() f(n)",
		"an operand":   "kept = fresh() local _ = take() == f(n)",
		"an argument":  "type(fresh(), f(n))",
		"varargs":      "(function(...) f(n) end)(fresh())",
		"a loop":       "for _ in function(_, i) return not i or nil end, fresh() do f(n) end",
		"a key":        "local t = {[fresh()] = 1} f(n)",
		"a metatable":  "local t = setmetatable({}, {fresh()}) f(n)",
		"an upvalue":   "local g = (function(s) return function() return s end end)(fresh()) f(n)",
		"gmatch":       "local g = fresh():gmatch('x') f(n)",
		"gsub":         "('ab'):gsub('.', function(c) if c == 'a' then return fresh() end f(n) end)",
		"sort":         "local t, done = {1, 2, fresh()} table.sort(t, function() t[3] = nil if not done then done = true f(n) end end)",
		"loadstring":   "local g = loadstring('return \"' .. one:sub(1, 4000) .. '\"') f(n)",
		"a handler":    "xpcall(function() error({fresh()}) end, function(e) e = nil f(n) end)",
		"a metamethod": "local _ = setmetatable({}, {__index = function(t, k) k = nil f(n) end})[fresh()]",
		"a __call":     "setmetatable({}, {__call = (function(s) return function(t) setmetatable(t, nil) f(n) return s end end)(fresh())})()",
	} {
		m := newScriptMachine(t, entry.Newest, smallMachine)
		source := freshText + "local function f(n) if n == 0 then return end n = n - 1; " + body + " end f(ARGV[1] + 0) return 1"
		m.expectCount(1, "EVAL", source, "0", "2")
		if got := m.do("EVAL", source, "0", "40"); !strings.Contains(got, "16 MiB in use") {
			t.Errorf("40 MiB in %s: got %q", name, got)
		}
	}
}

func TestGarbageDoesNotCountAgainstAScript(t *testing.T) {
	for _, source := range []string{
		"for i = 1, 99 do local s = fresh() end",
		"local t = {} for i = 1, 99 do t[i] = one end for i = 1, 20 do fresh() end",
		"for i = 1, 99 do tostring({fresh()}) end",
		"for i = 1, 99 do pcall(error, {fresh()}) end",
		"local seen = {} for i = 1, 2e5 do seen[-i] = true seen[9 - i] = nil end",
		"redis.call('rpush', 'q', one) for i = 1, 99 do redis.call('lpush', 'q', redis.call('lindex', 'q', 0)) redis.call('lpop', 'q') end",
	} {
		newScriptMachine(t, entry.Newest, smallMachine).expectCount(1, "EVAL", freshText+source+" return 1", "0")
	}
}

// heapProbe is a command that notes how much of the heap is live.
func heapProbe(liveBytes *uint64) *command.Row {
	return &command.Row{Name: "probe", Arity: 1, Flags: command.ReadOnly, Run: func(c *command.Call) {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		*liveBytes = stats.HeapAlloc
		c.Out.OK()
	}}
}

func TestAPartOfAStringDoesNotKeepTheWhole(t *testing.T) {
	var before, during uint64
	m := newScriptMachine(t, entry.Newest, smallMachine)
	m.commands = command.NewTable(append(m.scripts.Module().Rows, heapProbe(&during)))
	m.do("probe")
	before = during
	m.expectCount(50, "EVAL", freshText+"local t = {} for i = 1, 50 do t[i] = {fresh():sub(1, 2), fresh():match('x'), "+
		"fresh():match('(x)'), redis.error_reply('a b\\0' .. fresh())} end redis.call('probe') return #t", "0")
	if during > before+16<<20 {
		t.Errorf("the heap grew from %d to %d bytes", before, during)
	}
}

func TestDeepRecursionAndLongSumsFinish(t *testing.T) {
	m := newScriptMachine(t, entry.Newest, gibibyte)
	m.expectCount(19000, "EVAL", "local function f(n) if n == 0 then return 0 end return 1 + f(n - 1) end return f(19000)", "0")
	m.expectCount(50000005000000, "EVAL", "local sum = 0 for i = 1, 1e7 do sum = sum + i end return sum", "0")
}
