//go:build external && linux

package e2e

import "testing"

func TestBenchTakesABacklogThroughItsPhases(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	runBenchTool(t, []string{"backlog", "--binary", binary, "--dir", dir, "--size=5MB", "--queues=10", "--duration=100ms",
		"--phases=fill,steady,restart,catch-up,backup,drain,restore,delete"},
		`\| bytes written for each pushed \| \d`, `\| restart of all nodes after kill -9 \| \d`, `\| catch-up of a wiped node \| \d`,
		`\| drain rate .* one job a command .* 2\.[23] MB checked`, `\| drain rate .* 16 kB a command .* 2\.[23] MB checked`, `\| delete of the backlog \(the restored node\) \| \d`)
	must(t, checkEmpty(dir))
}

func TestBenchMeasuresInRoundTripsAndBesideABaseline(t *testing.T) {
	t.Parallel()
	runBenchTool(t, []string{"targets", "--binary", binary, "--baseline", binary, "--rounds=1", "--duration=100ms", "--rows=distance-wake,script-json"},
		`\| push to a blocked .* \| [1-9]\d*\.\d+ RTT .* baseline \d`, `\| time of a script: JSON .* baseline .* Redis`)
}
