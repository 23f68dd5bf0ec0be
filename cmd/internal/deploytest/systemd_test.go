//go:build external && linux

package deploytest

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func TestSystemdUnit(t *testing.T) {
	t.Parallel()
	root := checkFounding(t, systemdSettings(t))[0].root
	unit := filepath.Join(root, "etc/systemd/system/raftlist.service")
	write(t, unit, read(t, deployFile(t, "raftlist.service")), 0o644)
	run(t, "mkdir", "-p", filepath.Join(root, "lib/systemd"))
	run(t, "cp", "-R", "/lib/systemd/system", filepath.Join(root, "lib/systemd"))

	// An unknown setting is only a warning, so any output fails.
	output, err := exec.Command("systemd-analyze", "verify", "--root="+root, "raftlist.service").CombinedOutput()
	if err != nil || len(output) > 0 {
		t.Errorf("systemd-analyze verify: %v\n%s", err, output)
	}
	// The threshold is an exposure of 2.0 in 10.
	run(t, "systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
}
