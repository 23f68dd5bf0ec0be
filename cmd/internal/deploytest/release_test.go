//go:build external && linux

package deploytest

import (
	"debug/elf"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

const releaseTag = "v0.97.3"

// What is committed is tagged in a clone, released and installed.
func TestReleasedAndInstalledBinariesRunDev(t *testing.T) {
	t.Parallel()
	deployFile(t, "release.sh")
	source, err := filepath.Abs(checkout)
	must(t, err)
	clone, unpacked, installed := t.TempDir(), t.TempDir(), t.TempDir()
	run(t, "git", "clone", "--quiet", "--no-tags", "file://"+source, clone)
	run(t, "git", "-C", clone, "tag", "--no-sign", releaseTag)
	run(t, filepath.Join(clone, "deploy/make-secrets.sh"), filepath.Join(clone, "deploy/secrets"), "localhost")

	run(t, filepath.Join(clone, "deploy/release.sh"), "linux/"+runtime.GOARCH)
	dist, name := filepath.Join(clone, "dist"), "raftlist-"+releaseTag+"-linux-"+runtime.GOARCH
	if checked := runIn(t, dist, nil, "sha256sum", "--check", "SHA256SUMS"); !strings.HasPrefix(checked, name+".tar.gz: ") {
		t.Errorf("checksums: %s", checked)
	}
	files := run(t, "tar", "-xvzf", filepath.Join(dist, name+".tar.gz"), "-C", unpacked)
	if !strings.Contains(files, "/deploy/raftlist.service") || strings.Contains(files, "/secrets/") {
		t.Errorf("the archive must hold deploy/ without its secrets:\n%s", files)
	}
	var programs []string
	for _, program := range []string{"raftlist", "raftlist-chaos", "raftlist-bench"} {
		path := filepath.Join(unpacked, name, program)
		programs = append(programs, path)
		run(t, path, "--help")
		file, err := elf.Open(path)
		must(t, err)
		if file.Section(".interp") != nil {
			t.Errorf("%s is not static", program)
		}
		must(t, file.Close())
	}
	checkNotices(t, read(t, filepath.Join(unpacked, name, noticesFile)), programs...)

	// Go's default, which some machines turn off.
	runIn(t, clone, []string{"GOBIN=" + installed}, "go", "install", "-buildvcs=auto", "./cmd/raftlist")
	run(t, "rm", "-rf", clone)
	checkDev(t, filepath.Join(unpacked, name, "raftlist"))
	checkDev(t, filepath.Join(installed, "raftlist"))
}

func checkDev(t *testing.T, binary string) {
	if version := run(t, binary, "version"); !strings.HasPrefix(version, "raftlist "+releaseTag+" ") {
		t.Errorf("%s version: %s", binary, version)
	}
	ports, err := localcluster.ReservePorts(3)
	must(t, err)
	defer ports.Release()
	cmd := exec.Command(binary, "dev", fmt.Sprint("--port=", ports.First))
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=/usr/bin:/bin"}
	dev := start(t, cmd)
	defer dev.Kill()
	awaitLog(t, dev, "is ready")
	_, err = respclient.Once(t.Context(), localcluster.Loopback(ports.First), "RPUSH", "jobs", "hello")
	must(t, err)
	reply, err := respclient.Once(t.Context(), localcluster.Loopback(ports.First+2), "LPOP", "jobs")
	if err != nil || string(reply.Text) != "hello" {
		t.Errorf("LPOP through another node gave %s, %v", reply, err)
	}
}
