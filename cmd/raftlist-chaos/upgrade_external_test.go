//go:build external

package main

import (
	"testing"

	"raftlist/cmd/internal/localcluster"
)

func TestTheReleaseUpgradesUnderLoad(t *testing.T) {
	released, err := localcluster.BuildReleased(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Log(expectTool(t, []string{"upgrade", "--from", released, "--seed=1", "--report="}, 0, "PASSED  upgrade",
		"digests compared 7 times", "running or not, and then 2", "10 of 10 seen to take effect"))
}
