package glob_test

import (
	"strings"
	"testing"

	"raftlist/fsm/glob"
)

func TestMatch(t *testing.T) {
	for _, test := range []struct {
		pattern string
		yes, no []string
	}{
		{"", []string{""}, []string{"a"}},
		{"*", []string{"", "a/b\n"}, nil},
		{"**", []string{"a"}, []string{""}},
		{"a**", []string{"a", "ab"}, []string{"ba"}},
		{"a?c", []string{"abc", "a\x00c"}, []string{"ac", "aéc", "Abc"}},
		{"*ab*ac", []string{"abac", "aabaabac"}, []string{"abacb", "acab"}},
		{"[a-c]", []string{"a", "c"}, []string{"d", "-"}},
		{"[c-a]", []string{"b"}, []string{"d"}},
		{"[^a-c]x", []string{"dx"}, []string{"bx", "x"}},
		{"[]a", nil, []string{"a", "]a", "]"}},
		{"[^]", []string{"a", "]"}, []string{"ab"}},
		{"[ab", []string{"a", "b"}, []string{"[ab", "["}},
		{"[a-]", []string{"]", "^", "a"}, []string{"-"}},
		{`[\]a]`, []string{"]", "a"}, []string{`\`}},
		{`\*\`, []string{`*\`}, []string{`a\`, "*"}},
		{"[a-\xff]", []string{"A", "\xff"}, []string{"b", "\x80"}},
	} {
		matcher := glob.New(test.pattern)
		for want, names := range map[bool][]string{true: test.yes, false: test.no} {
			for _, name := range names {
				if matcher.Match(name) != want {
					t.Errorf("%q matches %q: want %v", test.pattern, name, want)
				}
			}
		}
	}
}

func TestManyStarsAreCheap(t *testing.T) {
	name := strings.Repeat("a", 100_000)
	matcher := glob.New(strings.Repeat("a*", 10_000) + "b")
	if matcher.Match(name) || !matcher.Match(name+"b") || matcher.GaveUp() {
		t.Error("want only the name that ends in b to match")
	}
}

func TestQuadraticWorkIsGivenUp(t *testing.T) {
	long := strings.Repeat("a", 100_000)
	for _, pattern := range []string{"*" + long[:50_000] + "b", "*[" + long + "]b"} {
		matcher := glob.New(pattern)
		if matcher.Match(long) || !matcher.GaveUp() {
			t.Errorf("want %.8q... to be given up", pattern)
		}
	}
}
