//go:build external

package fsm

import (
	"fmt"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"raftlist/fsm/entry"
	"raftlist/fsm/quota"
)

const (
	moveOneByOne = "local n = 0 while true do local job = redis.call('rpop', 'from') if not job then return n end " +
		"redis.call('lpush', 'to', job) n = n + 1 end"
	// moveDue does what Laravel's queue does with delayed jobs, and also returns them all.
	moveDue = `local due = redis.call('zrangebyscore', 'from', '-inf', '+inf')
		redis.call('zremrangebyrank', 'from', 0, #due - 1)
		for first = 1, #due, 100 do
			local last = math.min(first + 99, #due)
			redis.call('rpush', 'to', unpack(due, first, last))
			for _ = first, last do redis.call('rpush', 'notify', 1) end
		end
		return due`
)

// jsonJob has 14 fields, of which the last comes after the padding.
func jsonJob(id, bytes int) string {
	job := fmt.Sprintf(`{"uuid":"%036d","displayName":"App\\Jobs\\Send","job":"Queue\\Handler@call","maxTries":null,"maxExceptions":null,`+
		`"failOnTimeout":false,"backoff":null,"timeout":60,"retryUntil":null,"data":{"commandName":"App\\Jobs\\Send","command":"PAD"},`+
		`"attempts":0,"id":"%d"}`, id, id)
	const serialized = `s:5:\"field\";s:12:\"some content\";`
	return strings.Replace(job, "PAD", strings.Repeat(serialized, max(bytes-len(job), 0)/len(serialized)+1), 1)
}

func (m *scriptMachine) fill(command string, count, bytes int) {
	for id := range count {
		words := []string{command, "from", strconv.Itoa(id), strconv.Itoa(id)}
		if bytes > 0 {
			words[3] = jsonJob(id, bytes)
		}
		if command == "RPUSH" {
			words = []string{command, "from", words[3]}
		}
		if got := m.do(words...); got[0] != ':' {
			m.tb.Fatal(got)
		}
	}
}

func (m *scriptMachine) expectToFinish(source, want string) {
	m.tb.Helper()
	start := processTime(m.tb)
	got, steps := m.eval(source)
	if m.tb.Logf("%d million steps in %v", steps/1e6, processTime(m.tb)-start); !strings.HasPrefix(got, want+"\r\n") {
		m.tb.Errorf("got %.300q, want %s", got, want)
	}
}

func TestScriptsMoveWhatRedisMovesInASecond(t *testing.T) {
	for _, c := range []struct {
		name, command, source string
		count, bytes          int
		machine               int64
	}{
		{"small jobs one by one", "RPUSH", moveOneByOne, 1_000_000, 0, gibibyte},
		{"small due jobs", "ZADD", moveDue, 1_000_000, 0, gibibyte},
		{"due jobs of 800 B", "ZADD", moveDue, 100_000, 800, gibibyte},
		{"256 MiB of due jobs", "ZADD", moveDue, 26_000, 10_400, 4 * gibibyte},
		{"256 MiB one by one", "RPUSH", moveOneByOne, 256, 1 << 20, 2 * gibibyte},
	} {
		t.Run(c.name, func(t *testing.T) {
			m, kind := newScriptMachine(t, entry.Newest, c.machine), ":"
			if c.source == moveDue {
				kind = "*"
			}
			m.fill(c.command, c.count, c.bytes)
			m.expectToFinish(c.source, kind+strconv.Itoa(c.count))
			m.expectCount(c.count, "LLEN", "to")
			m.expectCount(0, "EXISTS", "from")
		})
	}
}

func TestAFullMachineOfOneGiBMovesAllOfItsJobs(t *testing.T) {
	underMemoryCap(t, gibibyte, func() {
		const count = 25_500
		m := newScriptMachine(t, entry.Newest, gibibyte)
		m.fill("RPUSH", count, 10_400)
		m.expectToFinish(moveOneByOne, ":"+strconv.Itoa(count))
	})
}

func TestNoScriptOutgrowsAFullMachineOfOneGiB(t *testing.T) {
	underMemoryCap(t, gibibyte, func() {
		m := newScriptMachine(t, entry.Newest, gibibyte)
		m.fill("RPUSH", 25_500, 10_400)
		for _, source := range []string{
			"return redis.call('lrange', 'from', 0, -1)",
			"local t = {} while true do t[#t + 1] = redis.call('lpop', 'from') or ('x'):rep(1e4) end",
			"local t = {} while true do t[#t + 1] = ('x'):rep(33000) end",
			"local t = {} while true do t[#t + 1] = {a = #t} end",
			"local t = {} for i = 1, 1e9 do t[-i] = i end",
			"local t = {} for i = 1, 1e9 do t[i] = i end",
			"local s = 'x' while true do s = s .. s end",
			"local function f() return " + strings.Repeat("not ", 190) + "f() end f()",
			"local function f() return " + strings.Repeat("type(", 90) + "f()" + strings.Repeat(")", 90) + " end f()",
			"local function f() " + strings.Repeat("for _ in next, _G do ", 190) + "f() " + strings.Repeat("end ", 190) + "end f()",
		} {
			if got, _ := m.eval(source); !strings.Contains(got, "nothing was changed") {
				t.Errorf("%.80s: got %.200q", source, got)
			}
		}
		m.expectCount(25_500, "LLEN", "from")
	})
}

func TestScriptsWorkThroughWhatRedisDoesInASecond(t *testing.T) {
	m := newScriptMachine(t, entry.Newest, gibibyte)
	m.fill("RPUSH", 100_000, 800)
	const eachJob = "local n = 0 for _, job in ipairs(redis.call('lrange', 'from', 0, -1)) do if %s then n = n + 1 end end return n"
	for name, source := range map[string]string{
		"decoding":          fmt.Sprintf(eachJob, "cjson.decode(job).id"),
		"matching":          fmt.Sprintf(eachJob, `job:match('"id":"(.-)"')`),
		"matching a class":  fmt.Sprintf(eachJob, `job:match('[}],"%a+":(%d+)')`),
		"matching lazily":   fmt.Sprintf(eachJob, `job:match('"command":"(.-)"}')`),
		"searching plainly": fmt.Sprintf(eachJob, `job:find('"id":', 1, true)`),
		"sorting numbers": "local t = {} for i = 1, 1e5 do t[i] = math.random() end table.sort(t, function(a, b) return a > b end) " +
			"for i = 2, #t do assert(t[i - 1] >= t[i]) end return #t",
		"sorting records": "local t = {} for i = 1, 1e5 do t[i] = {id = i, at = math.random()} end " +
			"table.sort(t, function(a, b) return a.at < b.at end) for i = 2, #t do assert(t[i - 1].at <= t[i].at) end return #t",
	} {
		t.Run(name, func(t *testing.T) { (&scriptMachine{m.Machine, t}).expectToFinish(source, ":100000") })
	}
}

// Go ends a process whose stack reaches 1 GB, and would do so again on every replay.
func TestNoLimitFactorLetsAScriptOverflowGosStack(t *testing.T) {
	m := newScriptMachine(t, entry.Newest, 64*gibibyte)
	m.do(SetLimitFactor, strconv.Itoa(quota.MaxLimitFactor))
	defer debug.SetMaxStack(debug.SetMaxStack(512 << 20)) // Frames are larger on other processors.
	for _, source := range []string{
		"local t = {} t[1] = t return t",
		"return ('a'):rep(2e7):find(('a?'):rep(2e7))",
		"local function f() pcall(f) end f()",
		"local t = {} t.__tostring = tostring return tostring(setmetatable(t, t))",
		"local function f() table.sort({1, 2}, f) end f()",
		"local function f() string.gsub('a', 'a', f) end f()",
		"local function f() return " + strings.Repeat("type(", 90) + "f()" + strings.Repeat(")", 90) + " end f()",
		"local function f() return " + strings.Repeat("{", 190) + "f()" + strings.Repeat("}", 190) + " end f()",
	} {
		if got, _ := m.eval(source); !strings.Contains(got, pastDepth) {
			t.Errorf("%.80s: got %.200q", source, got)
		}
	}
}
