package resp

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// A transcript has cases, each on a new connection: "== title", then "> inline command" or
// ">> bytes with Go's escapes" and the replies, with a space for each line end. "(closed)" ends one.
func runTranscript(t *testing.T, path string, connect func(*testing.T) *client) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range strings.Split("\n"+string(text), "\n== ")[1:] {
		lines := strings.Split(strings.TrimSpace(block), "\n")
		t.Run(lines[0], func(t *testing.T) {
			c := connect(t)
			for _, line := range lines[1:] {
				c.play(line)
			}
		})
	}
}

func (c *client) play(line string) {
	if command, ok := strings.CutPrefix(line, "> "); ok {
		c.send(command)
	} else if escaped, ok := strings.CutPrefix(line, ">> "); ok {
		raw, err := strconv.Unquote(`"` + escaped + `"`)
		c.must(err)
		c.write(raw)
	} else if line == "(closed)" {
		c.expectClosed()
	} else if got := strings.TrimRight(c.reply(), " "); got != line {
		c.t.Errorf("got  %s\nwant %s", got, line)
	}
}

// likeRedis are the transcripts that are also run against Redis.
var likeRedis = []string{"like_redis.txt", "sharded.txt", "client_reply.txt", "slowlog.txt"}

func TestTranscripts(t *testing.T) {
	for _, name := range append([]string{"own.txt"}, likeRedis...) {
		runTranscript(t, filepath.Join("testdata", name), func(t *testing.T) *client { return start(t).dial() })
	}
	runTranscript(t, "testdata/password.txt", func(t *testing.T) *client { return start(t, withPassword).dial() })
}
