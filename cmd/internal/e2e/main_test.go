package e2e

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"testing"

	"raftlist/cmd/internal/localcluster"

	// The binary is built outside the test cache's sight. With this import a
	// change to the server runs these tests again.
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
