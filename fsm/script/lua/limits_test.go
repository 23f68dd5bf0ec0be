package lua_test

import (
	"testing"

	"raftlist/fsm/script/lua"
)

var tightLimits = lua.Limits{Steps: 5_000_000, Bytes: 1 << 20, Depth: 100, Stack: 1000, Results: 100}

func TestLimits(t *testing.T) {
	const none = lua.NoLimit
	for name, c := range map[string]struct {
		source string
		// plain and full are the limit that ends the run under each of the rules.
		plain, full lua.Limit
	}{
		"a loop":                {"while true do end", lua.StepLimit, lua.StepLimit},
		"tail calls":            {"local function f() return f() end f()", lua.StepLimit, lua.StepLimit},
		"a pattern":             {"string.find(('a'):rep(50), ('a*'):rep(20) .. 'b')", lua.StepLimit, lua.StepLimit},
		"recursion":             {"local function f() f() end f()", lua.DepthLimit, lua.DepthLimit},
		"recursion in handlers": {"return setmetatable({}, {__index = function(t, k) return t[k] end}).x", lua.DepthLimit, lua.DepthLimit},
		"a full stack":          {"loadstring('return 1' .. (',1'):rep(1000))()", lua.DepthLimit, lua.DepthLimit},
		"a long string":         {"string.rep('x', 2 ^ 40)", lua.MemoryLimit, lua.MemoryLimit},
		"a growing string":      {"local s = 'x' while true do s = s .. s end", lua.MemoryLimit, lua.MemoryLimit},
		"a growing table":       {"local t = {} while true do t[#t + 1] = ('x'):rep(999) end", lua.MemoryLimit, lua.MemoryLimit},
		"a chain of closures":   {"local f while true do local g, s = f, ('x'):rep(999) f = function() return g, s end end", lua.MemoryLimit, lua.MemoryLimit},
		"a chain of metatables": {"local t = {} while true do t = setmetatable({k = ('x'):rep(999)}, t) end", lua.MemoryLimit, lua.MemoryLimit},
		"iterators":             {"local t = {} while true do t[#t + 1] = ('x'):rep(999):gmatch('.') end", lua.MemoryLimit, lua.MemoryLimit},
		"loaded chunks":         {"local t = {} while true do t[#t + 1] = loadstring((' '):rep(99)) end", lua.MemoryLimit, lua.MemoryLimit},

		"garbage":                  {"for i = 1, 5000 do local t = {('x'):rep(999), tostring({})} end", lua.MemoryLimit, none},
		"keys that were removed":   {"local t = {} for i = 1, 10000 do t[-i], t[1 - i] = i, nil end", lua.MemoryLimit, none},
		"one string, many times":   {"local s, t = ('x'):rep(9999), {} for i = 1, 999 do t[i] = s end for i = 1, 200 do s:upper() end", lua.MemoryLimit, none},
		"a source nested too deep": {"loadstring('return ' .. ('{'):rep(300) .. ('}'):rep(300))", none, lua.SourceLimit},
		"too many extreme numbers": {"loadstring('return 1e308, 1e309, 1e-400')", none, lua.SourceLimit},
	} {
		t.Run(name, func(t *testing.T) {
			for rules, want := range map[lua.Rules]lua.Limit{plainRules: c.plain, fullRules: c.full} {
				for _, source := range []string{c.source, "assert(pcall(function() " + c.source + " end))"} {
					_, failure := run(t, rules, tightLimits, source)
					if want == none && failure != nil || want != none && (failure == nil || failure.Limit != want) {
						t.Errorf("%s\nended with %+v under %+v, want limit %d", source, failure, rules, want)
					}
				}
			}
		})
	}
}

func TestOnlyTheLimitOnResultsCanBeCaught(t *testing.T) {
	if _, failure := run(t, fullRules, tightLimits, "unpack({}, 1, 101)"); failure == nil || failure.Limit != lua.ResultsLimit {
		t.Errorf("unpack ended with %+v", failure)
	}
	if got, failure := run(t, fullRules, tightLimits, "return pcall(unpack, {}, 1, 101)"); got != "false" || failure != nil {
		t.Errorf("pcall gave %s and ended with %+v", got, failure)
	}
	const catchAll = "while true do pcall(function() while true do end end) end"
	if _, failure := run(t, fullRules, tightLimits, catchAll); failure == nil || failure.Limit != lua.StepLimit {
		t.Errorf("a loop around pcall ended with %+v", failure)
	}
}
