//go:build external && linux

package deploytest

import (
	"archive/zip"
	"bytes"
	"debug/buildinfo"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

const noticesFile = "THIRD-PARTY-NOTICES.txt"

// checkNotices compares notices with the modules that the linker recorded in programs.
func checkNotices(t *testing.T, notices string, programs ...string) {
	t.Helper()
	sections := map[string]string{}
	for _, section := range strings.Split(notices, "\n======== ")[1:] {
		title, text, _ := strings.Cut(section, "\n")
		sections[title] = text
	}
	required := map[string][]string{}
	for _, program := range programs {
		info, err := buildinfo.ReadFile(program)
		must(t, err)
		required["Go's runtime and standard library "+info.GoVersion] = []string{
			read(t, filepath.Join(strings.TrimSpace(run(t, "go", "env", "GOROOT")), "LICENSE")),
		}
		for _, module := range info.Deps {
			texts := []string{"Source: https://", "/@v/" + module.Version + ".zip\n", "\n-------- "}
			if module.Path == "github.com/hashicorp/raft" {
				texts = append(texts, "Mozilla Public License", "Source: https://proxy.golang.org/github.com/hashicorp/raft/@v/")
			}
			required[module.Path+" "+module.Version] = texts
		}
	}
	if got, want := slices.Sorted(maps.Keys(sections)), slices.Sorted(maps.Keys(required)); !slices.Equal(got, want) {
		t.Fatalf("the notices are for\n%q\nbut the programs hold\n%q", got, want)
	}
	for title, texts := range required {
		for _, text := range texts {
			if !strings.Contains(sections[title], text) {
				t.Errorf("the notice for %s lacks %q", title, text)
			}
		}
	}
}

// The commands that write to /out in the Dockerfile's first stage are run here, and the files that it copies are checked.
func TestImageHoldsNotices(t *testing.T) {
	t.Parallel()
	deployFile(t, "notices.sh")
	out, image := t.TempDir(), map[string]string{}
	for line := range strings.Lines(read(t, deployFile(t, "Dockerfile"))) {
		local := strings.ReplaceAll(line, "/out/", out+"/")
		if command, ok := strings.CutPrefix(local, "RUN "); ok && local != line {
			runIn(t, checkout, nil, "sh", "-c", command)
		} else if paths, ok := strings.CutPrefix(local, "COPY --from=build "); ok {
			from, to, _ := strings.Cut(strings.TrimSpace(paths), " ")
			image[to] = from
		}
	}
	checkNotices(t, read(t, image["/usr/share/licenses/raftlist/"+noticesFile]), image[imageSettings(t).program])
}

func TestEveryPlatformHasNotices(t *testing.T) {
	t.Parallel()
	_, platforms, _ := strings.Cut(read(t, deployFile(t, "release.sh")), "|| set -- ")
	platforms, _, _ = strings.Cut(platforms, "\n")
	for platform := range strings.SplitSeq(platforms, " ") {
		system, processor, _ := strings.Cut(platform, "/")
		notices := runIn(t, checkout, []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + processor},
			deployFile(t, "notices.sh"), "./cmd/raftlist", "./cmd/raftlist-chaos", "./cmd/raftlist-bench")
		if !strings.Contains(notices, "======== github.com/hashicorp/raft v") {
			t.Errorf("the notices for %q lack hashicorp/raft", platform)
		}
	}
}

// A program uses one made-up module on Linux, and on macOS another, which has no licence.
func TestNoticesFollowWhatIsLinked(t *testing.T) {
	t.Parallel()
	program, proxy := t.TempDir(), t.TempDir()
	publish(t, filepath.Join(proxy, "example.test/!licensed"), "example.test/Licensed", map[string]string{
		"COPYING": "the module's terms", "NOTICE.txt": "the module's notice", "license.go": "package notlinked",
		"copied/LICENSE": "the copied code's terms", "copied/used/used.go": "package used",
		"unused/LICENSE": "terms of what is notlinked", "unused/unused.go": "package unused",
	})
	publish(t, filepath.Join(proxy, "example.test/bare"), "example.test/bare", map[string]string{"NOTICE": "no terms", "bare.go": "package bare"})
	for name, content := range map[string]string{
		"go.mod":         "module program\ngo 1.26\nrequire (\nexample.test/Licensed v1.0.0\nexample.test/bare v1.0.0\n)\n",
		"main_linux.go":  `package main; import _ "example.test/Licensed/copied/used"`,
		"main_darwin.go": `package main; import _ "example.test/bare"`,
	} {
		write(t, filepath.Join(program, name), content, 0o644)
	}
	notices := func(system string) (string, error) {
		cmd := exec.Command(deployFile(t, "notices.sh"), ".")
		cmd.Dir, cmd.Env = program, append(localcluster.CleanEnv(), "GOOS="+system, "GOTOOLCHAIN=local",
			"GOPROXY=file://"+proxy, "GOSUMDB=off", "GOMODCACHE="+t.TempDir(), "GOFLAGS=-mod=mod -modcacherw")
		return attempt(cmd)
	}

	text, err := notices("linux")
	must(t, err)
	for _, want := range []string{"the module's terms", "the module's notice", "the copied code's terms", "/example.test/!licensed/@v/v1.0.0.zip"} {
		if !strings.Contains(text, want) {
			t.Errorf("the notices lack %q", want)
		}
	}
	if strings.Contains(text, "notlinked") || strings.Contains(text, "example.test/bare") {
		t.Errorf("the notices hold more than is linked:\n%s", text)
	}
	if _, err := notices("darwin"); err == nil || !strings.Contains(err.Error(), "example.test/bare v1.0.0 has no licence file") {
		t.Errorf("a module without a licence gave %v", err)
	}
}

// publish writes version 1.0.0 of a module into its folder of a module proxy.
func publish(t *testing.T, folder, module string, files map[string]string) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, content := range files {
		file, err := writer.Create(module + "@v1.0.0/" + name)
		must(t, err)
		_, err = file.Write([]byte(content))
		must(t, err)
	}
	must(t, writer.Close())
	write(t, filepath.Join(folder, "@v/v1.0.0.zip"), archive.String(), 0o644)
	write(t, filepath.Join(folder, "@v/v1.0.0.mod"), "module "+module+"\n", 0o644)
	write(t, filepath.Join(folder, "@v/v1.0.0.info"), `{"Version": "v1.0.0"}`, 0o644)
}
