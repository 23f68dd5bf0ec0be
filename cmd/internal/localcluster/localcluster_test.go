package localcluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestReservedPortsCannotBeReservedAgain(t *testing.T) {
	held, err := ReservePorts(3)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Release()
	for _, first := range []int{held.First, held.First + 2, held.First + PeerPortOffset} {
		other := &Ports{First: first}
		if other.lock(1) == nil {
			t.Errorf("port %d was given out twice", first)
		}
		other.Release()
	}
}

func TestFailedProcessIsReportedWithItsOwnLastWords(t *testing.T) {
	ports, err := ReservePorts(1)
	if err != nil {
		t.Fatal(err)
	}
	defer ports.Release()
	log := filepath.Join(t.TempDir(), "log")
	for _, words := range []string{"first run", "second run"} {
		process, err := StartProcess(exec.Command("sh", "-c", "echo "+words+" >&2; exit 3"), log)
		if err != nil {
			t.Fatal(err)
		}
		err = process.WaitServing(t.Context(), Loopback(ports.First))
		if err == nil || !strings.HasSuffix(err.Error(), "(exit status 3): "+words) {
			t.Errorf("got %v", err)
		}
		if got := process.Output(); got != words+"\n" {
			t.Errorf("output is %q", got)
		}
	}
}

func TestTempDirTakesItsNameLiterally(t *testing.T) {
	parent := t.TempDir()
	dir, remove, err := TempDir(parent, `a "b" $c `)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "file"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	remove()
	if left, err := os.ReadDir(parent); err != nil || len(left) != 0 {
		t.Errorf("left %v, %v", left, err)
	}
}
