package layout

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// rule forbids some packages to import others. Each field but why is a list of packages: ours by their folder, and
// others' by their import path. As for the go command, a/... is a and all below it.
type rule struct {
	in, except  string
	ban, permit string
	why         string
}

var rules = []rule{
	{in: "fsm/...", ban: "transport/... node/... cmd/...",
		why: "the state machine imports nothing else of ours"},
	{in: "transport/...", ban: "node/... cmd/...",
		why: "transport imports only fsm"},
	{in: "node/...", ban: "cmd/...",
		why: "node imports only fsm and transport"},
	{in: "cmd/...", ban: "fsm/...",
		why: "the tools are black-box clients"},
	{in: "cmd/...", except: "cmd/raftlist cmd/internal/faults", ban: "transport/... node/...", permit: "transport/pause",
		why: "only the server, and the faults that run it with a wrong clock or eager sealing, link its code"},

	{in: "fsm/...", ban: "fsm",
		why: "fsm composes the packages below it"},
	{in: "fsm/types/...", except: "fsm/types/queue", ban: "fsm/types/...",
		permit: "fsm/types/collection fsm/types/expiry fsm/types/scan fsm/types/list/deque fsm/types/list/timeline",
		why:    "a data type knows no other"},
	{in: "fsm/types/queue", ban: "fsm/types/...", permit: "fsm/types/list/... fsm/types/scan",
		why: "a queue is built on a list alone"},

	{in: "node/write/... node/read", ban: "transport/resp/...", permit: "transport/resp/session",
		why: "the write and read paths know a connection only as a session"},
	{in: "fsm/... transport/... node/... cmd/...", ban: "github.com/hashicorp/raft",
		except: "node/consensus/... node/store/... node/replica node/rebuild cmd/internal/faults",
		why:    "few packages know the Raft library"},
}

// matches reports whether a package is in a list of a rule.
func matches(list, pkg string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(pattern string) bool {
		if first, _, _ := strings.Cut(pattern, "/"); !strings.Contains(first, ".") {
			pattern = module + pattern
		}
		root, withBelow := strings.CutSuffix(pattern, "/...")
		return pkg == root || withBelow && strings.HasPrefix(pkg, root+"/")
	})
}

func wrongImports(files []sourceFile) (found []string) {
	for _, file := range files {
		for _, imported := range file.paths {
			for _, r := range rules {
				if matches(r.in, file.pkg) && !matches(r.except, file.pkg) && matches(r.ban, imported) && !matches(r.permit, imported) {
					found = append(found, fmt.Sprintf("%s imports %s, but %s", file.name, imported, r.why))
				}
			}
		}
	}
	return found
}

func TestImportsFollowTheRules(t *testing.T) {
	for _, wrong := range wrongImports(readSource(t, checkout)) {
		t.Error(wrong)
	}
}

// A rule would otherwise lapse without a word when a package is renamed.
func TestRulesNamePackagesThatExist(t *testing.T) {
	files := readSource(t, checkout)
	for _, r := range rules {
		for pattern := range strings.FieldsSeq(r.in + " " + r.except + " " + r.ban + " " + r.permit) {
			named := func(pkg string) bool { return matches(pattern, pkg) }
			if !slices.ContainsFunc(files, func(f sourceFile) bool { return named(f.pkg) || slices.ContainsFunc(f.paths, named) }) {
				t.Errorf("the rule that %s names %s, which does not exist", r.why, pattern)
			}
		}
	}
}

func TestWrongImportsAreFound(t *testing.T) {
	for _, c := range []struct {
		file, imported string
		wrong          bool
	}{
		{"fsm/codec/a.go", "raftlist/transport/pause", true},
		{"fsm/types/list/a.go", "raftlist/fsm", true},
		{"fsm/types/list/a.go", "raftlist/fsm/command", false},
		{"fsm/types/hash/a.go", "raftlist/fsm/types/set", true},
		{"transport/peer/a_darwin.go", "raftlist/node/store", true},
		{"transport/peer/a_test.go", "raftlist/node/store", false},
		{"transport/peer/a.go", "github.com/hashicorp/raft", true},
		{"node/store/a.go", "github.com/hashicorp/raft", false},
		{"node/write/outbox/a.go", "raftlist/transport/resp", true},
		{"node/write/outbox/a.go", "raftlist/transport/resp/session", false},
		{"node/a.go", "raftlist/cmd/internal/respclient", true},
		{"cmd/raftlist-bench/a.go", "raftlist/fsm/entry", true},
		{"cmd/raftlist-bench/a.go", "raftlist/node", true},
		{"cmd/raftlist/a.go", "raftlist/node", false},
	} {
		tree := fstest.MapFS{c.file: {Data: fmt.Appendf(nil, "package p; import _ %q", c.imported)}}
		if found := wrongImports(readSource(t, tree)); len(found) > 0 != c.wrong {
			t.Errorf("%s importing %s gave %q", c.file, c.imported, found)
		}
	}
}
