//go:build external && linux

package deploytest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestSystemdUnit(t *testing.T) {
	t.Parallel()
	hosts := checkFounding(t, newHosts(t, systemdSettings(t)))
	checkSystemdRestore(t, hosts)
	checkSystemdRecovery(t, hosts)
	root := hosts[0].root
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

// unitRestarts applies the rules of systemd.service(5) to the way in which a process ended.
func unitRestarts(t *testing.T, unit string, ended *os.ProcessState) bool {
	setting := func(name string) string {
		return regexp.MustCompile(`(?m)^` + name + `=(.*)$`).FindStringSubmatch(unit)[1]
	}
	if slices.Contains(strings.Fields(setting("RestartPreventExitStatus")), strconv.Itoa(ended.ExitCode())) {
		return false
	}
	cleanSignals := []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE}
	clean := ended.Success() || slices.Contains(cleanSignals, ended.Sys().(syscall.WaitStatus).Signal())
	switch setting("Restart") {
	case "always":
		return true
	case "on-failure":
		return !clean
	}
	t.Fatal("the unit has another rule for restarts")
	return false
}

func TestTheUnitRestartsAllButRefusals(t *testing.T) {
	t.Parallel()
	unit, alone := read(t, deployFile(t, "raftlist.service")), systemdSettings(t)[0]
	delete(alone.env, "RAFTLIST_PEERS")
	h := newHosts(t, []settings{alone})[0]
	expect := func(what string, restarts bool, says string) *os.ProcessState {
		t.Helper()
		ended := h.process.Wait()
		if unitRestarts(t, unit, ended) != restarts || !strings.Contains(h.process.Output(), says) {
			t.Errorf("after %s (%s), restarting must be %v, and the log must say %q", what, ended, restarts, says)
		}
		return ended
	}

	// Go's runtime ends the process on this signal as it does on a panic.
	startAll([]*host{h})
	must(t, h.process.Signal(syscall.SIGSEGV))
	ended := expect("a crash", true, "goroutine ")
	if !unitRestarts(t, "Restart=on-failure\nRestartPreventExitStatus=2", ended) || ended.Sys().(syscall.WaitStatus).CoreDump() {
		t.Errorf("a crash (%s) must not pass for a usage error, or write a core file", ended)
	}

	h.start(map[string]string{"RAFTLIST_LISTEN": "10.79.0.99:6379"})
	expect("an address that the host does not have yet", true, "an address of this machine")
	h.start(map[string]string{"RAFTLIST_LISTEN": "6379"})
	expect("a usage error", false, "HOST:PORT")
	h.start(map[string]string{"RAFTLIST_SECRET_FILE": ""})
	expect("a missing secret", false, "open to other machines")
	write(t, filepath.Join(h.dataDir(), "identity"), "spoiled", 0o600)
	h.start(nil)
	expect("damage", false, "is damaged")
}
