package fsm

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"raftlist/fsm/entry"
)

const (
	pastSteps  = " steps"
	pastMemory = " MiB"
	pastDepth  = "limit on nested calls"
	pastSyntax = "too many syntax levels"
	bigString  = "local s = ('1'):rep(2^22) "
)

var runawayScripts = []struct{ name, source, want string }{
	{"loop", "while true do end", pastSteps},
	{"pcall", "pcall(function() repeat until false end) return 1", pastSteps},
	{"xpcall", "xpcall(error, function() for i = 1, 1/0 do end end) return 1", pastSteps},
	{"returned values", "local function f(n) if n == 0 then return " + strings.Repeat("1,", 100_000) + "1 end return 1, f(n-1) end f(490)", pastSteps + "|" + pastDepth},
	{"tail calls", "local function f() return f() end f()", pastSteps},
	{"errors", "local function f() return " + strings.Repeat("not ", 190) + "error() end while true do pcall(f) end", pastSteps},
	{"comparing", bigString + "local u = s:rep(1) .. 1 s = s .. 2 while s < u or s ~= u do end", pastSteps},
	{"hashing", bigString + "local t = {[s] = 1} while t[s] do end", pastSteps},
	{"parsing numbers", "while tonumber('2.2250738585072011e-308') do end", pastSteps},
	{"printing numbers", "while ('%.99f'):format(1e-300) do end", pastSteps},
	{"remainders", "while math.fmod(1e308, 3e-308) do end", pastSteps},
	{"backtracking", "return ('a'):rep(40):find(('a*'):rep(40) .. 'b')", pastSteps},
	{"searching", bigString + "return s:find(s:sub(2^21) .. 2, 1, true)", pastSteps},
	{"shifting", "table.insert({}, -1e15, 1)", pastMemory + "|" + pastSteps},
	{"commands", "while true do redis.call('incr', 'n') end", pastSteps},
	{"compiling", "local s = ('('):rep(2^16) while true do loadstring(s) end", pastSteps},
	{"doubling", "local s = 'x' while true do pcall(function() s = s .. s end) end", pastMemory},
	{"rep", "return ('xx'):rep(2^62)", pastMemory},
	{"gsub", bigString + "return s:gsub('.', s)", pastMemory},
	{"format", bigString + "while true do s = ('%s%s'):format(s, s) end", pastMemory},
	{"concat", bigString + "return table.concat({('x'):rep(999):byte(1, -1)}, s)", pastMemory},
	{"sparse tables", "local t = {} for i = 1e7, 1e15, 1e7 do t[i] = 1 end", pastSteps},
	{"nested tables", "local t while true do t = {t, {}, {}} end", pastMemory},
	{"closures", "local f while true do local g = f f = function() return g end end", pastSteps + "|" + pastMemory},
	{"varargs", "local function f(...) return f(1, ...) end f(unpack({}, 1, 7000))", pastSteps + "|" + pastMemory},
	{"encoding", bigString + "for i = 1, 40 do s = {s, s} end return cjson.encode(s)", pastSteps + "|" + pastMemory},
	{"result", bigString + "for i = 1, 40 do s = {s, s} end return s", pastMemory},
	{"replies", bigString + "for i = 1, 20 do redis.call('rpush', 'q', s) end while true do redis.pcall('lrange', 'q', 0, -1) end", pastMemory},
	{"recursion", "local function f() return " + strings.Repeat("not ", 190) + "f() end pcall(f)", pastDepth},
	{"metamethods", "return setmetatable({}, {__index = function(t, k) return t[k] end}).x", pastDepth},
	{"cyclic result", "local t = {} t[1] = t return t", pastDepth},
	{"deep JSON", "return cjson.decode(('['):rep(1e6))", pastDepth + "|too many nested data structures (1001)"},
	{"deep pattern", "return ('a'):rep(1e5):find(('a?'):rep(1e5))", pastDepth},
	{"deep source", "return " + strings.Repeat("{", 130_000) + strings.Repeat("}", 130_000), pastSyntax},
	{"long sum", "return 1" + strings.Repeat("+1", 130_000), pastSyntax},
	{"tiny numbers", "return {" + strings.Repeat("1e-310,", 30_000) + "}", "very small numbers"},
	{"editing", bigString + "redis.call('set', 'k', s) while true do redis.call('append', 'k', 'x') end", pastSteps},
	{"long source", strings.Repeat(" ", 1<<20), "longer than 256 KiB"},
}

// underMemoryCap runs a test in a process of its own, and fails if that ever holds more than capBytes.
func underMemoryCap(t *testing.T, capBytes uint64, test func()) {
	const inChild = "RAFTLIST_TEST_CAPPED"
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=5m", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		output, err := child.CombinedOutput()
		if t.Logf("%.4000s", output); err != nil {
			t.Fatal(err)
		}
		return
	}
	// The race detector maps and touches far more memory than the program does.
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		test()
		return
	}
	// This limit only protects the machine. It counts addresses, which Go never gives back.
	if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: 4 * capBytes, Max: 4 * capBytes}); err != nil {
		t.Fatal(err)
	}
	debug.SetMemoryLimit(int64(capBytes / 4 * 3)) // As a node does.
	test()
	if runtime.GOOS == "linux" {
		status, _ := os.ReadFile("/proc/self/status")
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var peakKiB uint64
		_, err := fmt.Sscan(rest, &peakKiB)
		if t.Logf("the process reached %d MiB", peakKiB>>10); err != nil || peakKiB<<10 > capBytes {
			t.Errorf("that passes %d MiB, or is unknown: %v", capBytes>>20, err)
		}
	}
}

func TestRunawayScriptsEndUnderAMemoryCap(t *testing.T) {
	underMemoryCap(t, gibibyte/2, func() {
		for _, runaway := range runawayScripts {
			for version := entry.Oldest; version <= entry.Newest; version++ {
				m, want := newScriptMachine(t, version, gibibyte/4), runaway.want
				got, _ := m.evalWithin(12_000_000, runaway.source)
				if want == pastMemory && version > entry.Oldest {
					want += "|" + pastSteps // Steps pay for garbage.
				}
				if !slices.ContainsFunc(strings.Split(want, "|"), func(want string) bool { return strings.Contains(got, want) }) {
					t.Errorf("%s, version %d: got %.200s, want %s", runaway.name, version, got, want)
				}
				m.expectCount(1, "EVAL", "return 1", "0")
			}
		}
	})
}
