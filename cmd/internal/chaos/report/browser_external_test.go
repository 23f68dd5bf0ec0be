//go:build external

package report

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestABrowserBuildsThePageAsWritten(t *testing.T) {
	page, err := Runs{runSaying(markup)}.Page()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, page, 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--enable-logging=stderr", "--dump-dom"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	output, err := exec.CommandContext(ctx, "chromium", append(args, "file://"+path)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// The console is where a browser complains of a malformed picture or a blocked request.
	for text, want := range map[string]bool{`<path class="answered"`: true, "&lt;script&gt;": true, "<img": false, "<script": false, ":CONSOLE": false} {
		if strings.Contains(string(output), text) != want {
			t.Errorf("contains %q is not %v:\n%s", text, want, output)
		}
	}
}
