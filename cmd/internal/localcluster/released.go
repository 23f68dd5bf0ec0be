package localcluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// releasedCommit is the latest release, from which a cluster must be able to upgrade.
const releasedCommit = "709c0ee1bed42584f777a6dcdbc9c00505264dc6"

// BuildReleased returns the path of the released server. The first call on a
// machine builds it into the user's cache, from the history of the checkout
// that holds the working directory.
func BuildReleased(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "raftlist-releases", releasedCommit)
	binary := filepath.Join(folder, "raftlist")
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	source, remove, err := TempDir(folder, "source-")
	if err != nil {
		return "", err
	}
	defer remove()
	const script = `git -C "$(git rev-parse --show-toplevel)" archive --output "$2/source.tar" "$1" &&
		cd "$2" && tar -xf source.tar && go build -buildvcs=false -o built ./cmd/raftlist`
	if output, err := exec.CommandContext(ctx, "/bin/sh", "-c", script, "build", releasedCommit, source).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the release, which needs commit %s in the checkout's history: %w\n%s", releasedCommit, err, output)
	}
	// Another process may be doing the same, and must never see half a binary.
	return binary, os.Rename(filepath.Join(source, "built"), binary)
}
