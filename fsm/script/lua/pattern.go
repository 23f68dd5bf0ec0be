package lua

import "strings"

const (
	maxCaptures = 32
	// A capture's end is one of these until it is closed.
	unfinished   = -1
	positionOnly = -2
	noMatch      = -1
)

// matcher matches Lua's patterns by backtracking, and counts every attempt.
type matcher struct {
	t             *Thread
	text, pattern string
	captures      []capture
}

type capture struct{ start, end int }

func newMatcher(t *Thread, a Args) matcher {
	t.Overhead(4 * boxOverhead)
	return matcher{t: t, text: a.Text(0), pattern: a.Text(1)}
}

func (m *matcher) takeAnchor() (anchored bool) {
	m.pattern, anchored = strings.CutPrefix(m.pattern, "^")
	return anchored
}

// try counts attempts to match one byte.
func (m *matcher) try(attempts int) { m.t.charge(attempts * m.t.rules.MatchSteps) }

// skip returns the first offset from another on at which a pattern could match, going by its first byte.
func (m *matcher) skip(at int, pattern string) int {
	if !m.t.rules.SkipsToLiterals || pattern == "" || isSpecial(pattern[0]) || len(pattern) > 1 && isQuantifier(pattern[1]) && pattern[1] != '+' {
		return at
	}
	skipped := strings.IndexByte(m.text[at:], pattern[0])
	if skipped < 0 {
		skipped = len(m.text) - at
	}
	m.try(1 + skipped/scannedBytes)
	return at + skipped
}

func isSpecial(b byte) bool {
	switch b {
	case '^', '$', '*', '+', '?', '.', '(', ')', '[', '%', '-':
		return true
	}
	return false
}

func isQuantifier(b byte) bool { return b == '?' || b == '*' || b == '+' || b == '-' }

// isLiteral reports whether Lua searches for a pattern as plain text.
func isLiteral(pattern string) bool {
	for i := range len(pattern) {
		if isSpecial(pattern[i]) && pattern[i] != ')' {
			return false
		}
	}
	return true
}

// search is next from a position as Lua counts them.
func (m *matcher) search(position int, plain bool) (start, end int) {
	from := min(max(fromStart(position, m.text)-1, 0), len(m.text))
	if m.t.Spend(len(m.pattern) / 4); !plain && !isLiteral(m.pattern) {
		return m.next(from, m.takeAnchor())
	}
	for start = from; start+len(m.pattern) <= len(m.text); start++ {
		if m.pattern != "" {
			skipped := strings.IndexByte(m.text[start:], m.pattern[0])
			if skipped < 0 {
				m.t.Scan(len(m.text) - start)
				break
			}
			m.t.Spend(1 + (skipped+len(m.pattern))/scannedBytes)
			start += skipped
		}
		if strings.HasPrefix(m.text[start:], m.pattern) {
			return start, start + len(m.pattern)
		}
	}
	return noMatch, noMatch
}

// next finds the first match at or after an offset.
func (m *matcher) next(from int, anchored bool) (start, end int) {
	for start = from; start <= len(m.text) && (start == from || !anchored); start++ {
		if m.captures = m.captures[:0]; !anchored {
			start = m.skip(start, m.pattern)
		}
		if end = m.match(start, m.pattern); end != noMatch {
			return start, end
		}
	}
	return noMatch, noMatch
}

func (m *matcher) captured(i, start, end int) Value {
	if i == 0 && len(m.captures) == 0 {
		return m.t.part(m.text[start:end])
	}
	switch {
	case i >= len(m.captures):
		m.t.Fail("invalid capture index")
	case m.captures[i].end == unfinished:
		m.t.Fail("unfinished capture")
	case m.captures[i].end == positionOnly:
		return Number(m.captures[i].start + 1)
	}
	return m.t.part(m.text[m.captures[i].start:m.captures[i].end])
}

func (m *matcher) pushCaptures(start, end int) {
	for i := range max(len(m.captures), 1) {
		m.t.Push(m.captured(i, start, end))
	}
}

// match returns where a match of pattern that starts at an offset ends.
func (m *matcher) match(at int, pattern string) int {
	m.t.Enter()
	for at != noMatch && pattern != "" {
		m.try(1)
		at, pattern = m.advance(at, pattern)
	}
	m.t.Leave()
	return at
}

// advance matches the first item of a pattern, or all of it if that item may have to backtrack.
func (m *matcher) advance(at int, pattern string) (end int, rest string) {
	switch {
	case pattern[0] == '(':
		return m.open(at, pattern[1:]), ""
	case pattern[0] == ')':
		return m.close(at, pattern[1:]), ""
	case pattern == "$":
		return endIf(at == len(m.text), at), ""
	case strings.HasPrefix(pattern, "%b"):
		return m.balanced(at, pattern[2:])
	case strings.HasPrefix(pattern, "%f"):
		return m.frontier(at, pattern[2:])
	case len(pattern) > 1 && pattern[0] == '%' && isDigit(pattern[1]):
		return m.repeated(at, int(pattern[1])-'1'), pattern[2:]
	}
	class, rest := m.cutClass(pattern)
	if rest == "" || !isQuantifier(rest[0]) {
		return endIf(m.accepts(class, at), at+1), rest
	}
	return m.quantified(at, class, rest[0], rest[1:]), ""
}

func endIf(matches bool, end int) int {
	if matches {
		return end
	}
	return noMatch
}

func (m *matcher) quantified(at int, class string, quantifier byte, rest string) int {
	if quantifier == '-' {
		end := m.match(at, rest)
		for ; end == noMatch && m.accepts(class, at); at++ {
			if class == "." {
				at = m.skip(at+1, strings.TrimPrefix(rest, ")")) - 1
			}
			end = m.match(at+1, rest)
		}
		return end
	}
	longest, end := at, noMatch
	for (quantifier != '?' || longest == at) && m.accepts(class, longest) {
		longest++
	}
	if quantifier == '+' {
		at++
	}
	for ; end == noMatch && longest >= at; longest-- {
		end = m.match(longest, rest)
	}
	return end
}

func (m *matcher) open(at int, rest string) int {
	if len(m.captures) == maxCaptures {
		m.t.Fail("too many captures")
	}
	m.t.Overhead(len(m.captures) / 4)
	opened := capture{at, unfinished}
	if strings.HasPrefix(rest, ")") {
		opened.end, rest = positionOnly, rest[1:]
	}
	m.captures = append(m.captures, opened)
	end := m.match(at, rest)
	if end == noMatch {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return end
}

func (m *matcher) close(at int, rest string) int {
	m.t.Overhead(len(m.captures) / 4)
	i := len(m.captures) - 1
	for i >= 0 && m.captures[i].end != unfinished {
		i--
	}
	if i < 0 {
		m.t.Fail("invalid pattern capture")
	}
	m.captures[i].end = at
	end := m.match(at, rest)
	if end == noMatch {
		m.captures[i].end = unfinished
	}
	return end
}

// repeated matches what a capture matched.
func (m *matcher) repeated(at, i int) int {
	if i < 0 || i >= len(m.captures) || m.captures[i].end == unfinished {
		m.t.Fail("invalid capture index")
	}
	if m.captures[i].end == positionOnly {
		return noMatch
	}
	earlier := m.text[m.captures[i].start:m.captures[i].end]
	m.t.Scan(len(earlier))
	return endIf(strings.HasPrefix(m.text[at:], earlier), at+len(earlier))
}

func (m *matcher) balanced(at int, pattern string) (end int, rest string) {
	if len(pattern) < 2 {
		m.t.Fail("unbalanced pattern")
	}
	if !strings.HasPrefix(m.text[at:], pattern[:1]) {
		return noMatch, ""
	}
	depth := 1
	for at++; depth > 0 && at < len(m.text); at++ {
		if m.try(1); m.text[at] == pattern[1] {
			depth--
		} else if m.text[at] == pattern[0] {
			depth++
		}
	}
	return endIf(depth == 0, at), pattern[2:]
}

func (m *matcher) frontier(at int, pattern string) (end int, rest string) {
	if !strings.HasPrefix(pattern, "[") {
		m.t.Fail("missing '[' after '%f' in pattern")
	}
	set, rest := m.cutClass(pattern)
	m.t.Overhead(1 + len(set)/2)
	var before, after byte
	if at > 0 {
		before = m.text[at-1]
	}
	if at < len(m.text) {
		after = m.text[at]
	}
	return endIf(!inSet(set, before) && inSet(set, after), at), rest
}

// cutClass splits off the part of a pattern that matches one byte.
func (m *matcher) cutClass(pattern string) (class, rest string) {
	size := 1
	switch pattern[0] {
	case '%':
		if size = 2; len(pattern) < size {
			m.t.Fail("malformed pattern (ends with '%')")
		}
	case '[':
		if strings.HasPrefix(pattern, "[^") {
			size++
		}
		for first := size; size < len(pattern) && (size == first || pattern[size] != ']'); size++ {
			if pattern[size] == '%' {
				size++
			}
		}
		m.try(size / 4)
		m.t.Overhead(2)
		if size++; size > len(pattern) {
			m.t.Fail("malformed pattern (missing ']')")
		}
	}
	return pattern[:size], pattern[size:]
}

func (m *matcher) accepts(class string, at int) bool {
	switch m.try(1 + len(class)/4); {
	case at >= len(m.text):
		return false
	case class[0] == '%':
		return inClass(class[1], m.text[at])
	case class[0] == '[':
		return inSet(class, m.text[at])
	}
	return class[0] == '.' || class[0] == m.text[at]
}

func inSet(set string, b byte) bool {
	set, negated := strings.CutPrefix(set[1:len(set)-1], "^")
	for set != "" {
		var found bool
		switch {
		case set[0] == '%' && len(set) > 1:
			found, set = inClass(set[1], b), set[2:]
		case len(set) > 2 && set[1] == '-':
			found, set = set[0] <= b && b <= set[2], set[3:]
		default:
			found, set = set[0] == b, set[1:]
		}
		if found {
			return !negated
		}
	}
	return negated
}

func isDigit(b byte) bool { return b-'0' < 10 }

func inClass(class, b byte) bool {
	const lowerBit = 'a' - 'A'
	letter := (b|lowerBit)-'a' < 26
	var in bool
	switch class | lowerBit {
	case 'a':
		in = letter
	case 'c':
		in = b < ' ' || b == 0x7f
	case 'd':
		in = isDigit(b)
	case 'l':
		in = b-'a' < 26
	case 'p':
		in = b > ' ' && b < 0x7f && !letter && !isDigit(b)
	case 's':
		in = b == ' ' || b-'\t' < 5
	case 'u':
		in = b-'A' < 26
	case 'w':
		in = letter || isDigit(b)
	case 'x':
		in = isDigit(b) || (b|lowerBit)-'a' < 6
	case 'z':
		in = b == 0
	default:
		return class == b
	}
	return in == (class&lowerBit != 0)
}
