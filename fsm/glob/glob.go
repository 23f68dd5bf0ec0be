// Package glob matches byte strings against patterns as Redis does: * is any run of bytes, ? is any
// one, [a-c] and [^a-c] are classes, and a backslash makes the next byte plain. Every pattern is valid.
package glob

import "math"

// A crafted pattern and name can take the product of their lengths in steps, and every node would
// spend them on every replay. These bounds change results: changing one means a new version, and a place in its rules.
const (
	initialSteps = 1 << 24
	stepsPerByte = 64
)

// Match reports whether a pattern matches all of one name.
func Match(pattern, name string) bool { return New(pattern).Match(name) }

// Matcher matches names against one pattern, in time that is linear in their total length.
type Matcher struct {
	pattern      string
	stepsLeft    int64
	spent, limit int64
}

// New returns a matcher for a pattern.
func New(pattern string) *Matcher {
	return &Matcher{pattern: pattern, stepsLeft: initialSteps + int64(len(pattern)), limit: math.MaxInt64}
}

// Limit has the matcher give up after so many steps in all.
func (m *Matcher) Limit(steps int) { m.limit = int64(steps) }

// PassedLimit reports whether that is why it gave up.
func (m *Matcher) PassedLimit() bool { return m.spent > m.limit }

// GaveUp reports whether the pattern took too many steps. Nothing matches from then on.
func (m *Matcher) GaveUp() bool { return m.stepsLeft < 0 }

// Match reports whether the pattern matches all of name.
func (m *Matcher) Match(name string) bool {
	switch {
	case m.GaveUp():
		return false
	case m.pattern == "*":
		return true
	case name == "":
		return m.pattern == "" // In Redis not even "**" matches the empty name.
	}
	m.stepsLeft = min(m.stepsLeft+stepsPerByte*int64(len(name)), m.limit-m.spent)
	before := m.stepsLeft
	matched := m.search(name)
	m.spent += before - m.stepsLeft
	return matched
}

// MatchChannel is Match for pub/sub, where not even a lone star matches the empty name.
func (m *Matcher) MatchChannel(name string) bool {
	return (name != "" || m.pattern == "") && m.Match(name)
}

// Steps is the work done so far.
func (m *Matcher) Steps() int { return int(m.spent) }

// search goes back only to the last star: whatever an earlier one could take, that one can too.
func (m *Matcher) search(name string) bool {
	var afterStar, starTakes string
	for pattern := m.pattern; !m.GaveUp(); m.stepsLeft-- {
		if pattern != "" && pattern[0] == '*' {
			if pattern = pattern[1:]; pattern == "" {
				return true
			}
			afterStar, starTakes = pattern, name
			continue
		}
		if name == "" {
			return pattern == ""
		}
		if pattern != "" {
			matched, rest := matchByte(pattern, name[0])
			if m.stepsLeft -= int64(len(pattern) - len(rest) - 1); matched {
				pattern, name = rest, name[1:]
				continue
			}
		}
		if starTakes == "" {
			return false
		}
		starTakes = starTakes[1:]
		pattern, name = afterStar, starTakes
	}
	return false
}

// matchByte tries the first item of a pattern, which is no star.
func matchByte(pattern string, b byte) (matched bool, rest string) {
	switch {
	case pattern[0] == '?':
		return true, pattern[1:]
	case pattern[0] == '[' && len(pattern) > 1 && pattern[1] == '^':
		matched, rest = matchClass(pattern[2:], b)
		return !matched, rest
	case pattern[0] == '[':
		return matchClass(pattern[1:], b)
	case pattern[0] == '\\' && len(pattern) > 1:
		return pattern[1] == b, pattern[2:]
	}
	return pattern[0] == b, pattern[1:]
}

// matchClass reads up to the closing bracket, or to the end if there is none.
func matchClass(class string, b byte) (matched bool, rest string) {
	for class != "" {
		switch {
		case class[0] == '\\' && len(class) > 1:
			matched, class = matched || class[1] == b, class[2:]
		case class[0] == ']':
			return matched, class[1:]
		case len(class) > 2 && class[1] == '-':
			// Redis on x86 orders bytes as signed.
			from, to := int8(class[0]), int8(class[2])
			matched, class = matched || min(from, to) <= int8(b) && int8(b) <= max(from, to), class[3:]
		default:
			matched, class = matched || class[0] == b, class[1:]
		}
	}
	return matched, ""
}
