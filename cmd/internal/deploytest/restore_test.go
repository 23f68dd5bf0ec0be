//go:build external && linux

package deploytest

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// documented returns the commands under a heading of docs/backup.md, block by block.
func documented(t *testing.T, heading string) (blocks [][]string) {
	_, section, found := strings.Cut(read(t, filepath.Join(checkout, "docs/backup.md")), "# "+heading+"\n")
	if !found {
		t.Fatalf("docs/backup.md has no heading %q", heading)
	}
	section, _, _ = strings.Cut(section, "\n#")
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)\n```").FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, strings.Split(strings.ReplaceAll(block[1], "\\\n", ""), "\n"))
	}
	return blocks
}

// hostShell gives a shell of this machine the host's program, state folder and user, in a mount namespace of its own.
// It stands in for sudo, and for entering a container, which only `inside` does with the node's variables.
const hostShell = `set -e
mount --bind "$ROOT/var/lib" /var/lib
mount --bind "$ROOT/usr/local/bin" /usr/local/bin
mount --bind "$ROOT/etc/passwd" /etc/passwd
as_node() { setpriv --reuid="${OWNER%:*}" --regid="${OWNER#*:}" --clear-groups "$@"; }
inside() { as_node env PATH="/usr/local/bin:$PATH" "$@"; }
sudo() { if [ "$1 $2" = "-u raftlist" ]; then shift 2; as_node env -i "$@"; else env -i PATH="$PATH" "$@"; fi; }
`

// shell runs a line in a folder that only root may read.
func (h *host) shell(folder, line string) (string, error) {
	write(h.t, h.path("/etc/passwd"), "raftlist:x:"+h.user+"::/:/usr/sbin/nologin\n", 0o644)
	cmd := h.beside(map[string]string{"ROOT": h.root, "OWNER": h.user}, "unshare", "--mount", "--propagation=private", "sh", "-c", hostShell+line)
	cmd.Dir = folder
	return attempt(cmd)
}

// checkRestore takes a backup, changes the data, and wants the backup's after follow, which is told where jobs.backup is.
func checkRestore(t *testing.T, hosts []*host, follow func(folder string)) {
	folder, file := t.TempDir(), path.Join(hosts[1].volume, "jobs.backup")
	must(t, os.Chmod(folder, 0o700))
	hosts[1].raftlist("backup", file, "--tls-ca="+authorityFile)
	must(t, os.Rename(hosts[1].path(file), filepath.Join(folder, "jobs.backup")))
	must(t, os.Chown(filepath.Join(folder, "jobs.backup"), 0, 0))
	must(t, hosts[0].client.RPush(t.Context(), "hosts", "after the backup").Err())
	follow(folder)
	checkFoundingData(t, hosts)
}

// checkFoundingData wants one cluster that holds what checkFounding wrote.
func checkFoundingData(t *testing.T, hosts []*host) {
	var want []string
	for _, h := range hosts {
		h.awaitReady()
		want = append(want, h.name)
	}
	leaderOf(t, hosts)
	for _, h := range hosts {
		if got, err := h.client.LRange(t.Context(), "hosts", 0, -1).Result(); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s has %q, %v; want %q", h.name, got, err, want)
		}
	}
}

func (h *host) follow(folder, line string) {
	h.t.Helper()
	switch line {
	case "sudo systemctl stop raftlist":
		h.stop()
	case "sudo systemctl start raftlist":
		h.start(nil)
	default:
		_, err := h.shell(folder, line)
		must(h.t, err)
	}
}

func checkSystemdRestore(t *testing.T, hosts []*host) {
	checkRestore(t, hosts, func(folder string) {
		for i, block := range documented(t, "With systemd") {
			for _, h := range [][]*host{hosts, hosts[2:], hosts}[i] {
				for _, line := range block {
					h.follow(folder, line)
				}
			}
		}
	})
}

func checkSystemdRecovery(t *testing.T, hosts []*host) {
	survivor := leaderOf(t, hosts)
	for _, h := range hosts {
		if h != survivor {
			h.wipe()
		}
	}
	survivor.stop()
	lines := documented(t, "Recover from one survivor")[0]
	if _, err := survivor.shell("/", lines[0]); !strings.Contains(fmt.Sprint(err), "add --yes") {
		t.Fatalf("looking at the survivor gave %v", err)
	}
	survivor.follow("/", lines[1])
	startAll(hosts)
	checkFoundingData(t, hosts)
}

func checkComposeRestore(t *testing.T, hosts []*host) {
	checkRestore(t, hosts, func(folder string) {
		for _, line := range documented(t, "With Compose")[0] {
			line = strings.TrimPrefix(line, "docker compose --file deploy/compose.yml ")
			if args, runs := strings.CutPrefix(line, "run --rm -T --entrypoint sh "+hosts[0].name); runs {
				hosts[0].follow(folder, "inside sh"+args)
				continue
			}
			for _, h := range hosts {
				switch line {
				case "down --volumes":
					h.wipe()
				case "up --wait":
					h.start(nil)
				default:
					t.Fatalf("cannot follow %q", line)
				}
			}
		}
	})
}

// checkKubernetesRestore gives each line to Kubernetes, and does to the hosts what kubelets would.
func checkKubernetesRestore(t *testing.T, k *kubernetes, hosts []*host) {
	k.awaitImages("raftlist raftlist raftlist")
	all := strings.Fields(k.get("pvc", "jsonpath={.items[*].metadata.name}"))
	checkRestore(t, hosts, func(folder string) {
		for _, line := range documented(t, "With Kubernetes")[0] {
			if args, runs := strings.CutPrefix(line, "kubectl -n queues exec -i raftlist-offline --"); runs {
				offlineHost(t, k, hosts, all).follow(folder, "inside"+args)
				continue
			}
			cmd := k.command("sh", "-ec", line)
			cmd.Dir, cmd.Env = checkout, append(cmd.Env, "IMAGE=raftlist")
			output, err := attempt(cmd)
			must(t, err)
			if strings.Contains(output, "pod/raftlist-offline created") {
				k.apply(read(t, deployFile(t, "kubernetes-offline.yml")))
				k.report("raftlist-offline", "True")
			}
			for i, h := range hosts {
				switch {
				case strings.HasSuffix(line, "--replicas=0"):
					h.stop()
				case strings.HasSuffix(line, fmt.Sprint("--replicas=", len(hosts))):
					h.start(nil)
				case strings.Contains(output, `"`+all[i]+`" deleted`):
					h.wipe()
				}
			}
		}
	})
}

// offlineHost returns the host whose volume the offline pod has, as the same user and at the same place.
func offlineHost(t *testing.T, k *kubernetes, hosts []*host, claims []string) *host {
	h := hosts[slices.Index(claims, k.get("pod/raftlist-offline", "jsonpath={.spec.volumes[0].persistentVolumeClaim.claimName}"))]
	got := k.get("pod/raftlist-offline", "jsonpath={.spec.securityContext.runAsUser}:{.spec.securityContext.runAsGroup} {..volumeMounts[0].mountPath}")
	if want := h.user + " " + h.volume; got != want {
		t.Fatalf("the offline pod has %q, and the nodes %q", got, want)
	}
	return h
}
