//go:build external

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

func TestDiskScenariosPassOnBolt(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "raftlist")
	if output, err := exec.Command("go", "build", "-o", binary+".real", "raftlist/cmd/raftlist").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	script := "#!/bin/sh\nexec \"$0.real\" \"$@\" --log-store=bolt\n"
	if err := os.WriteFile(binary, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	output := expectTool(t, []string{
		"damaged-log", "short-log", "full-disk", "stalled-disk", "power-cut",
		"--binary=" + binary, "--seed=1", "--duration=2s", "--parallel=5", "--report=",
	}, 0)
	t.Log(output)
	if runtime.GOOS == "linux" {
		expectTexts(t, output, "runs: 5 passed")
	}
}
