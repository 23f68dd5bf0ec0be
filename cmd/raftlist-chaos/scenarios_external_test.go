//go:build external

package main

import (
	"fmt"
	"path/filepath"
	"runtime"
	"testing"

	"raftlist/cmd/internal/chaos"
)

func TestEveryScenarioPasses(t *testing.T) {
	page := filepath.Join(t.TempDir(), "report.html")
	output := expectTool(t, []string{"all", "--seed=1", "--duration=3s", "--parallel=3", "--report", page}, 0)
	t.Log(output)
	if runtime.GOOS == "linux" {
		expectTexts(t, output, fmt.Sprintf("runs: %d passed", len(chaos.Scenarios())))
	}
	expectTexts(t, read(t, page), "got UNCERTAIN")
}
