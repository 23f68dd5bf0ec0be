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

// The reasons to skip a key.
var (
	differs  = shortfall{"raftlist has something else under this name, which --replace would overwrite", existingKeys}
	changed  = shortfall{text: "changed while it was being copied; stop its writers and import again"}
	tooLarge = shortfall{"a value or element is over 16 MiB, or the name over 512 KiB", oversized}
)

func lacksType(name string) shortfall {
	return shortfall{"raftlist does not have the type " + name, otherTypes}
}

func refusedWith(reply respclient.Reply) shortfall {
	return shortfall{text: "raftlist refused it: " + string(reply.Text)}
}

type skips struct {
	count int
	named []string
}

// Report counts keys.
type Report struct {
	// Failed is those of the skipped keys whose gap is not allowed.
	Failed int

	copied, identical, gone, skipped int
	allowed                          []Gap
	reasons                          map[shortfall]*skips
}

func (r *Report) done() int { return r.copied + r.identical + r.gone + r.skipped }

func (r *Report) skip(db int, key string, why shortfall) {
	if r.reasons[why] == nil {
		r.reasons[why] = &skips{}
	}
	s := r.reasons[why]
	if s.count++; s.count <= namedKeys {
		s.named = append(s.named, fmt.Sprintf("db%d %.200q", db, key))
	}
	if r.skipped++; !slices.Contains(r.allowed, why.gap) {
		r.Failed++
	}
}

func (r *Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "keys copied: %d, skipped: %d, there already: %d, gone meanwhile: %d\n", r.copied, r.skipped, r.identical, r.gone)
	for _, why := range slices.SortedFunc(maps.Keys(r.reasons), func(a, b shortfall) int { return strings.Compare(a.text, b.text) }) {
		s := r.reasons[why]
		if slices.Contains(r.allowed, why.gap) {
			why.gap = ""
		}
		fmt.Fprintf(&text, "skipped %d: %s\n  %s\n", s.count, why, strings.Join(s.named, "\n  "))
		if s.count > len(s.named) {
			fmt.Fprintf(&text, "  and %d more\n", s.count-len(s.named))
		}
	}
	return text.String()
}
