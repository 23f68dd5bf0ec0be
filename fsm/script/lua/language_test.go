package lua_test

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"raftlist/fsm/script/lua"
)

// example is a program from testdata/*.txt. It ends at an arrow, which gives its results or its error:
//
//	return 1 + 1, 'a' --> 2, "a"
//
// A line "--> Redis: " after that has Redis's answer, where it differs, and "--> Plain: " the answer under plain rules.
// Comments and empty lines between examples are skipped, so that line 1 in an error is the program's first.
type example struct {
	place, program               string
	want, wantInRedis, wantPlain string
}

// runExample is the Lua that runs an example and spells what follows its arrow.
//
//go:embed testdata/run.lua
var runExample string

func readExamples(t *testing.T) (examples []example) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no examples")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var program []string
		for i, line := range strings.Split(string(text), "\n") {
			code, want, ends := strings.Cut(line, "--> ")
			if inRedis, ok := strings.CutPrefix(line, "--> Redis: "); ok {
				examples[len(examples)-1].wantInRedis = inRedis
			} else if plain, ok := strings.CutPrefix(line, "--> Plain: "); ok {
				examples[len(examples)-1].wantPlain = plain
			} else if ends {
				source := strings.TrimSpace(strings.Join(append(program, code), "\n"))
				examples, program = append(examples, example{fmt.Sprint(file, ":", i+1), source, want, want, want}), nil
			} else if program != nil || line != "" && !strings.HasPrefix(line, "--") {
				program = append(program, line)
			}
		}
		if program != nil {
			t.Fatalf("the last program in %s has no arrow", file)
		}
	}
	return examples
}

var (
	// plainRules have every option off, as the first version does, and fullRules have every option on.
	plainRules = lua.Rules{OperationSteps: 4, MatchSteps: 4, AllocatedBytes: 32}
	fullRules  = lua.Rules{OperationSteps: 2, MatchSteps: 1, AllocatedBytes: 16, OverheadSteps: 1, LevelBytes: 256,
		SkipsToLiterals: true, FreesGarbage: true, ReportsEveryLimit: true, HashesTables: true, Complete: true}

	roomyLimits = lua.Limits{Steps: 40_000_000, Bytes: 128 << 20, Depth: 500, Stack: 1 << 20, Results: 8000}
)

// run runs a source, which finds args in ARGV, and returns its first result as text.
func run(t *testing.T, rules lua.Rules, limits lua.Limits, source string, args ...lua.Value) (result string, failure *lua.Error) {
	t.Helper()
	chunk, err := lua.Compile("test", source, &rules)
	if err != nil {
		t.Fatal(err)
	}
	var thread lua.Thread
	failure = thread.Run(lua.NewEnvironment(&rules, nil, rand.New(rand.NewPCG(1, 2)).Float64), &rules, limits, func() {
		thread.Define(lua.String("ARGV"), thread.NewTable(args...))
		result = thread.Describe(thread.Call(chunk.Function()))
	})
	return result, failure
}

func TestExamples(t *testing.T) {
	examples := readExamples(t)
	for name, rules := range map[string]lua.Rules{"plain rules": plainRules, "full rules": fullRules} {
		t.Run(name, func(t *testing.T) {
			for _, e := range examples {
				if rules == plainRules {
					e.want = e.wantPlain
				}
				if got, failure := run(t, rules, roomyLimits, runExample, lua.String(e.program)); failure != nil {
					t.Errorf("%s:\n%s\nended with %+v", e.place, e.program, *failure)
				} else if got != e.want {
					t.Errorf("%s:\n%s\n got %s\nwant %s", e.place, e.program, got, e.want)
				}
			}
		})
	}
}
