package commandline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const sample = "0123456789 abcdef"

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWhatEditorsAddIsDropped(t *testing.T) {
	t.Setenv("RAFTLIST_PASSWORD", "the file wins")
	for _, content := range []string{sample, sample + "\n", "\ufeff" + sample + "\r\n", " " + sample + " \n\n"} {
		t.Setenv("RAFTLIST_SECRET", content)
		password, err := Password(fileWith(t, content))
		if secret, _ := Secret(""); password != sample || secret != sample {
			t.Errorf("%q: got %q and %q, %v", content, password, secret, err)
		}
	}
}

func TestBadCredentialsGetAMessageThatDoesNotRepeatThem(t *testing.T) {
	for want, c := range map[string]struct {
		read func(string) (string, error)
		file string
	}{
		"is empty":          {Password, fileWith(t, "\r\n")},
		"several lines":     {Password, fileWith(t, "sesame\nsesame")},
		"UTF-16":            {Password, fileWith(t, "\xff\xfes\x00")},
		"longer than":       {Password, fileWith(t, strings.Repeat("sesame", 3000))},
		"no such file":      {Password, "sesame"},
		"is a directory":    {Secret, t.TempDir()},
		"at least 16 bytes": {Secret, fileWith(t, "sesame789012345\n")},
	} {
		if _, err := c.read(c.file); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
