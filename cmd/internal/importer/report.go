package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"raftlist/cmd/internal/respclient"
)

// namedKeys is how many of the keys skipped for one reason are named.
const namedKeys = 20

// reason is why a key was skipped.
type reason struct {
	text string
	// failure is set if the key should have been copied.
	failure bool
}

var (
	present  = reason{text: "already in raftlist, and left as it is (--replace overwrites)"}
	gone     = reason{text: "expired or deleted during the import"}
	changed  = reason{"changed while it was being copied (stop its writers and import again)", true}
	tooLarge = reason{"a value or element is over 16 MiB, or the name over 512 KiB", true}
)

func refusedWith(reply respclient.Reply) reason {
	return reason{"raftlist refused it: " + string(reply.Text), true}
}

type skips struct {
	count int
	named []string
}

// Report counts keys.
type Report struct {
	Copied, Skipped int
	// Failed is those of the skipped keys that should have been copied.
	Failed int

	skipped map[reason]*skips
}

func (r *Report) skip(db int, key string, why reason) {
	if r.skipped[why] == nil {
		r.skipped[why] = &skips{}
	}
	s := r.skipped[why]
	if s.count++; s.count <= namedKeys {
		s.named = append(s.named, fmt.Sprintf("db%d %.200q", db, key))
	}
	if r.Skipped++; why.failure {
		r.Failed++
	}
}

func (r *Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "keys copied: %d, skipped: %d\n", r.Copied, r.Skipped)
	for _, why := range slices.SortedFunc(maps.Keys(r.skipped), func(a, b reason) int { return strings.Compare(a.text, b.text) }) {
		s := r.skipped[why]
		fmt.Fprintf(&text, "skipped %d: %s\n  %s\n", s.count, why.text, strings.Join(s.named, "\n  "))
		if s.count > len(s.named) {
			fmt.Fprintf(&text, "  and %d more\n", s.count-len(s.named))
		}
	}
	return text.String()
}
