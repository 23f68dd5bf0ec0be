//go:build external

package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"raftlist/cmd/internal/browser"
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
	output := browser.Render(t, "file://"+path)
	// The console is where a browser complains of a malformed picture or a blocked request.
	for text, want := range map[string]bool{`<path class="answered"`: true, "&lt;script&gt;": true, "<img": false, "<script": false, ":CONSOLE": false} {
		if strings.Contains(output, text) != want {
			t.Errorf("contains %q is not %v:\n%s", text, want, output)
		}
	}
}
