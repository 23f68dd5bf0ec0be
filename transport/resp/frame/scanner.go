package frame

import (
	"bytes"
	"fmt"
	"math"
)

// Past these, Redis calls a length invalid rather than too large.
const (
	maxArrayLength = math.MaxInt32
	maxBulkLength  = 512 << 20
)

// Redis's limits for a client that has not authenticated.
const (
	unauthenticatedArguments = 10
	unauthenticatedBytes     = 16 << 10
)

// finding is what the bytes that a scan passes over are.
type finding uint8

const (
	// partial needs more input. The bytes passed over belong to a refused command.
	partial finding = iota
	ignored
	array
	inline
)

// scanner checks one command as it arrives, and looks at no byte twice.
type scanner struct {
	// checked is the number of bytes known to be good, and searched
	// the number after those that are known to hold no line end.
	checked, searched int
	// arguments have yet to end. If inArgument, the first of them lacks payload more bytes.
	arguments, payload int
	inArgument         bool
	refused            bool
}

// scan continues with input, which starts where the last scan's size ended.
func (s *scanner) scan(input []byte, limits *Limits) (size int, found finding, err error) {
	if s.arguments == 0 {
		if len(input) > 0 && input[0] != '*' {
			return s.scanInline(input, limits)
		}
		line, whole := s.line(input, '\r', limits)
		if !whole {
			return s.awaitLine(limits, "too big mbulk count string")
		}
		count, ok := parseLength(line)
		if !ok || count > maxArrayLength {
			return 0, partial, ProtocolError("invalid multibulk length")
		}
		if count <= 0 {
			return s.finish(ignored)
		}
		if limits.Unauthenticated && count > unauthenticatedArguments {
			return 0, partial, ProtocolError("unauthenticated multibulk length")
		}
		if s.arguments = count; count > limits.Arguments {
			return s.refuse(fmt.Sprintf("a command can have at most %d arguments; split it into several", limits.Arguments))
		}
	}
	return s.scanArguments(input, limits)
}

func (s *scanner) scanArguments(input []byte, limits *Limits) (size int, found finding, err error) {
	for ; s.arguments > 0; s.arguments-- {
		if !s.inArgument {
			line, whole := s.line(input, '\r', limits)
			if !whole {
				return s.awaitLine(limits, "too big bulk count string")
			}
			if line[0] != '$' {
				return 0, partial, ProtocolError("expected '$', got '" + string(line[:1]) + "'")
			}
			length, ok := parseLength(line)
			if !ok || length < 0 || length > maxBulkLength {
				return 0, partial, ProtocolError("invalid bulk length")
			}
			if limits.Unauthenticated && length > unauthenticatedBytes {
				return 0, partial, ProtocolError("unauthenticated bulk length")
			}
			switch s.payload, s.inArgument = length, true; {
			case s.refused:
			case length > limits.ElementBytes:
				return s.refuse("an argument can be at most " + Size(limits.ElementBytes) + "; store large data elsewhere and send a reference to it")
			case s.checked+length+2 > limits.CommandBytes:
				return s.refuse("a command can be at most " + Size(limits.CommandBytes) + "; split it into several")
			}
		}
		arrived := min(s.payload, len(input)-s.checked)
		s.checked, s.payload = s.checked+arrived, s.payload-arrived
		if len(input)-s.checked < 2 {
			return s.pause(), partial, nil
		}
		if input[s.checked] != '\r' || input[s.checked+1] != '\n' {
			return 0, partial, ProtocolError("invalid CRLF in request")
		}
		s.checked, s.inArgument = s.checked+2, false
	}
	if s.refused {
		return s.finish(ignored)
	}
	return s.finish(array)
}

func (s *scanner) scanInline(input []byte, limits *Limits) (size int, found finding, err error) {
	if _, whole := s.line(input, '\n', limits); !whole {
		return s.awaitLine(limits, "too big inline request")
	}
	return s.finish(inline)
}

// line passes over the next line, up to a '\n' or to the byte after a '\r'.
func (s *scanner) line(input []byte, end byte, limits *Limits) (line []byte, whole bool) {
	rest := input[s.checked:]
	window := rest[:min(len(rest), limits.LineBytes+1)]
	at := bytes.IndexByte(window[s.searched:], end)
	if at < 0 {
		s.searched = len(window)
		return nil, false
	}
	s.searched += at
	size := s.searched + 1
	if end == '\r' {
		size++
	}
	if size > len(rest) {
		return nil, false
	}
	s.checked, s.searched = s.checked+size, 0
	return rest[:size], true
}

func (s *scanner) awaitLine(limits *Limits, tooLong ProtocolError) (size int, found finding, err error) {
	if s.searched > limits.LineBytes {
		return 0, partial, tooLong
	}
	return s.pause(), partial, nil
}

// pause lets go of what has arrived of a refused command.
func (s *scanner) pause() (size int) {
	if s.refused {
		size, s.checked = s.checked, 0
	}
	return size
}

func (s *scanner) refuse(reason string) (size int, found finding, err error) {
	s.refused = true
	return s.pause(), partial, TooLargeError(reason)
}

func (s *scanner) finish(found finding) (int, finding, error) {
	size := s.checked
	*s = scanner{}
	return size, found, nil
}

// parseLength reads a line such as "$12\r\n" as strictly as Redis: no plus, no leading zero.
func parseLength(line []byte) (length int, ok bool) {
	digits, sign := line[1:len(line)-2], 1
	if len(digits) > 0 && digits[0] == '-' {
		digits, sign = digits[1:], -1
	}
	if line[len(line)-1] != '\n' || len(digits) == 0 || len(digits) > 18 || digits[0] == '0' && len(line) > len("$0\r\n") {
		return 0, false
	}
	for _, digit := range digits {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		length = length*10 + int(digit-'0')
	}
	return sign * length, true
}
