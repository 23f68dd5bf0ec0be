package e2e

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"testing"

	"raftlist/cmd/internal/localcluster"

	// The binary is built outside the test cache's sight. With these imports a
	// change to the server runs the tests again.
	_ "raftlist/cmd/internal/commandline"
	_ "raftlist/node"
)

// binary is the server, built once for all tests.
var binary string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, remove, err := localcluster.TempDir("", "raftlist-e2e-")
	if err != nil {
		return err
	}
	defer remove()
	flags := []string{"-buildvcs=false"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = append(flags, "-race")
	}
	if binary, err = localcluster.Build(context.Background(), dir, flags...); err != nil {
		return err
	}
	m.Run()
	return nil
}

// dependOn does for a program's own folder what an import would: the test
// cache notices changes in any folder that a test has listed.
func dependOn(t *testing.T, program string) {
	_, err := os.ReadDir("../../" + program)
	must(t, err)
}
