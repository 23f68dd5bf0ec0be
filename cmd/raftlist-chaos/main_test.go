package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"raftlist/cmd/internal/chaos"
	"raftlist/cmd/internal/localcluster"
)

const beTheTool = "TEST_AS_RAFTLIST_CHAOS"

func TestMain(m *testing.M) {
	if os.Getenv(beTheTool) != "" {
		main()
		return
	}
	m.Run()
}

// expectTool runs the tool as a process, and wants an exit code and some texts in its output.
func expectTool(t *testing.T, args []string, code int, texts ...string) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	tool := exec.CommandContext(t.Context(), self, args...)
	tool.Env = append(localcluster.CleanEnv(), beTheTool+"=1")
	output, err := tool.CombinedOutput()
	if tool.ProcessState.ExitCode() != code {
		t.Fatalf("%v: want exit code %d, got %v\n%s", args, code, err, output)
	}
	expectTexts(t, string(output), texts...)
	return string(output)
}

func expectTexts(t *testing.T, whole string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(whole, text) {
			t.Errorf("%q is missing from:\n%s", text, whole)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestAShortRunPasses(t *testing.T) {
	page := filepath.Join(t.TempDir(), "report.html")
	expectTool(t, []string{"kill-leader", "--seed=0", "--duration=3s", "--report", page}, 0,
		"fault 1 of 1: kill leader", "PASSED  kill-leader, seed 0", "linearizable")
	expectTexts(t, read(t, page), "1 passed", "<svg", "raftlist-chaos run kill-leader --seed 0 --duration 3s")
}

func TestAViolationFailsAndKeepsTheLogs(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	server := filepath.Join(t.TempDir(), "raftlist")
	if err := os.WriteFile(server, []byte("#!/bin/sh\necho 'panic: broken'; exit 2\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	output := expectTool(t, []string{"wipe", "--seed=5", "--runs=2", "--report=", "--binary", server}, 1, "2 runs: 2 failed",
		"FAIL  no node crashed", "raftlist-chaos run wipe --seed 6 --duration 10s --binary '"+server+"'")
	kept := regexp.MustCompile(`logs and data: (.*)`).FindStringSubmatch(output)
	if kept == nil {
		t.Fatalf("no folder is named:\n%s", output)
	}
	var logs string
	for _, node := range []string{"node1", "node2", "node3"} {
		logs += read(t, filepath.Join(kept[1], node+".log"))
	}
	expectTexts(t, logs, "panic: broken")
}

func TestUsageErrors(t *testing.T) {
	expectTool(t, []string{"flood"}, 2, "raftlist-chaos list")
	expectTool(t, []string{"--runs=0"}, 2, "must be positive")
	expectTool(t, []string{"--distance=2s"}, 2, "at most 20ms")
	expectTool(t, []string{"upgrade"}, 2, "name its raftlist binary with --from")
	expectTool(t, []string{"wipe", "--from=old"}, 2, "only for the upgrade scenario")
}

func TestEveryScenarioIsListedAndDocumented(t *testing.T) {
	list, manual := expectTool(t, []string{"list"}, 0), read(t, "../../docs/chaos.md")
	for _, scenario := range chaos.Scenarios() {
		expectTexts(t, list, scenario.Name+" ")
		if !strings.Contains(manual, "`"+scenario.Name+"`") {
			t.Errorf("docs/chaos.md lacks %s", scenario.Name)
		}
	}
}
