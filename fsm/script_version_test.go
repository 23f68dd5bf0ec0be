package fsm

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"raftlist/fsm/entry"
)

// The first release wrote the file: each script, then the steps that it took and the start of its reply. It never changes.
func TestVersion1KeepsItsScriptResultsAndSteps(t *testing.T) {
	recorded, err := os.ReadFile("testdata/scripts.v1")
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(recorded)), "\n")
	for ; len(lines) > 0; lines = lines[2:] {
		rendered, steps := newScriptMachine(t, 1, gibibyte).eval(lines[0])
		if got := fmt.Sprintf("\t%d %.300q", steps, rendered); got != lines[1] {
			t.Errorf("%s\n got %s\nwant %s", lines[0], got, lines[1])
		}
	}
}

func (m *scriptMachine) restore() {
	var stored bytes.Buffer
	_, err := m.Snapshot().Encode(&stored)
	if err == nil {
		m.Machine, err = Restore(&stored, nil, nil)
	}
	if err != nil {
		m.tb.Fatal(err)
	}
}

func TestACachedScriptRunsByTheVersionInForce(t *testing.T) {
	const source = "local function f(n) return n > 0 and f(n - 1) + 2 ^ 0 or 0 end return f(600)"
	warm, restored := newScriptMachine(t, 1, gibibyte), newScriptMachine(t, 1, gibibyte)
	for version, want := range []string{1: "-ERR the script passed its limit on nested calls and values script", 2: ":600"}[1:] {
		for range 2 {
			warm.apply(entry.Version(version+1), entry.Batch{})
			restored.apply(entry.Version(version+1), entry.Batch{})
			restored.restore()
			got, steps := warm.eval(source)
			if again, stepsAgain := restored.eval(source); !strings.HasPrefix(got, want) || again != got || stepsAgain != steps {
				t.Errorf("got %q in %d steps, and after a restore %q in %d; want %q", got, steps, again, stepsAgain, want)
			}
		}
	}
}

func TestAScriptStopsAtTheSameStepAfterARestore(t *testing.T) {
	const source = "local t = {} while true do redis.call('rpush', 'q', math.random(1e9), tostring({})) " +
		"t[#t + 1] = ('x'):rep(1e5) .. math.random() end"
	for version := entry.Oldest; version <= entry.Newest; version++ {
		warm, restored := newScriptMachine(t, version, gibibyte/16), newScriptMachine(t, version, gibibyte/16)
		for range 2 {
			warm.apply(version, entry.Batch{})
			restored.restore()
			restored.apply(version, entry.Batch{})
			got, steps := warm.eval(source)
			if again, stepsAgain := restored.eval(source); again != got || stepsAgain != steps || !strings.Contains(got, pastMemory) {
				t.Errorf("version %d: got %q in %d steps, and after a restore %q in %d", version, got, steps, again, stepsAgain)
			}
			if a, b := warm.do("LRANGE", "q", "-9", "-1"), restored.do("LRANGE", "q", "-9", "-1"); a != b || (a == "*0\r\n") != warm.rules.undoes {
				t.Errorf("version %d: the script left %q, and after a restore %q", version, a, b)
			}
		}
	}
}

func TestVersion1LacksWhatLaterScriptsHave(t *testing.T) {
	for source, want := range map[string][2]string{
		"return cmsgpack.pack(1)":                                         {"nonexistent global variable 'cmsgpack'", "$1\r\n\x01"},
		"return struct.size('i')":                                         {"nonexistent global variable 'struct'", ":4"},
		"return cjson.encode_max_depth()":                                 {"attempt to call field", ":1000"},
		"return cjson.decode('0x10')":                                     {"Expected the end", ":16"},
		"return cjson.encode({[2^40] = 1})":                               {"excessively sparse", `{"1099511627776":1}`},
		"return redis.REPL_ALL":                                           {"$-1", ":3"},
		"return redis.log()":                                              {"$-1", "requires two arguments"},
		"return redis.pcall('x')":                                         {"from script\r\n", "from script: 'x'"},
		"return {big_number = '1'}":                                       {"*0", "$1\r\n1"},
		"return #{1, nil, 3, nil}":                                        {":3", ":1"},
		"local arg = 7 return (function(...) return type(arg) end)(1, 2)": {"number", "table"},
	} {
		// One machine, so that the script is cached across the upgrade.
		m := newScriptMachine(t, 1, gibibyte)
		for i, want := range want {
			m.apply(entry.Version(i+1), entry.Batch{})
			if got, _ := m.eval(source); !strings.Contains(got, want) {
				t.Errorf("version %d: %s gave %q, want %q", i+1, source, got, want)
			}
		}
	}
}
