package localcluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Locate finds the server binary for a tool: the given one if not empty, else
// the one next to the tool, else one built into buildDir from the checkout that
// holds the working directory, as under `go run`.
func Locate(ctx context.Context, given, buildDir string) (string, error) {
	if given != "" {
		return exec.LookPath(given)
	}
	tool, err := os.Executable()
	if err != nil {
		return "", err
	}
	if beside, err := exec.LookPath(filepath.Join(filepath.Dir(tool), "raftlist")); err == nil {
		return beside, nil
	}
	binary, err := Build(ctx, buildDir)
	if err != nil {
		return "", fmt.Errorf("no raftlist binary is next to %s; name one with --binary, or run from a checkout: %w", tool, err)
	}
	return binary, nil
}

// Build compiles the server into dir and returns its path.
func Build(ctx context.Context, dir string, buildFlags ...string) (string, error) {
	binary, err := filepath.Abs(filepath.Join(dir, "raftlist"))
	if err != nil {
		return "", err
	}
	args := append(append([]string{"build", "-o", binary}, buildFlags...), "raftlist/cmd/raftlist")
	build := exec.CommandContext(ctx, "go", args...)
	if slices.Contains(buildFlags, "-race") {
		build.Env = append(os.Environ(), "CGO_ENABLED=1") // The detector needs it.
	}
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return binary, nil
}
