//go:build external

package main

import (
	"fmt"
	"regexp"
	"runtime"
	"testing"

	"raftlist/cmd/internal/chaos"
)

func TestEveryScenarioPasses(t *testing.T) {
	output := expectTool(t, []string{"all", "--seed=1", "--duration=3s", "--parallel=4", "--report="}, 0)
	t.Log(output)
	if runtime.GOOS == "linux" {
		// Without --from there is no upgrade.
		expectTexts(t, output, fmt.Sprintf("runs: %d passed", len(chaos.Scenarios())-1))
	}
	// No node dies in these, so a failed call is CLUSTERDOWN or UNCERTAIN.
	for _, ending := range []string{"not run", "unknown"} {
		if !regexp.MustCompile(`(partition|one-way|bridge), .* [1-9]\d* ` + ending).MatchString(output) {
			t.Errorf("no cut outlasted the hold time: no call ended as %s", ending)
		}
	}
}

func TestALargeStateSurvivesTwoFaultsAtOnce(t *testing.T) {
	t.Log(expectTool(t, []string{"overlap", "--ballast-mb=300", "--seed=1", "--duration=6s", "--report="}, 0,
		"PASSED  overlap", "the ballast is whole: 1,176,000 keys"))
}
