package frame

import "github.com/tidwall/redcon"

// readWhole has redcon read an ordinary command: an array that has arrived whole and is within the limits.
// It returns the command's size, or 0 for any other input, which is left to the scanner.
func (r *Reader) readWhole(input []byte) (size int) {
	if len(input) == 0 || input[0] != '*' || r.Limits.Unauthenticated {
		return 0
	}
	// The window bounds what redcon allocates before the limits are checked.
	window := input[:min(len(input), pipelineBytes, r.Limits.CommandBytes)]
	args, rest := tryRedcon(window, r.args)
	if len(args) == 0 || len(args) > r.Limits.Arguments {
		return 0
	}
	size = headerBytes(len(args))
	for _, arg := range args {
		if len(arg) > r.Limits.ElementBytes {
			return 0
		}
		size += headerBytes(len(arg)) + len(arg) + len("\r\n")
	}
	// Unlike Redis, redcon accepts lengths such as +1 and 01. Each makes the command longer than it need be.
	if size != len(window)-len(rest) {
		return 0
	}
	r.args = args
	return size
}

// tryRedcon returns no arguments unless input starts with a whole command.
func tryRedcon(input []byte, room [][]byte) (args [][]byte, rest []byte) {
	defer func() { _ = recover() }() // A length that is negative or overflows makes redcon index out of range.
	_, args, _, rest, _ = redcon.ReadNextCommand(input, room)
	return args, rest
}

// headerBytes is the size of the shortest line that gives a length.
func headerBytes(length int) int {
	size := len("$0\r\n")
	for ; length >= 10; length /= 10 {
		size++
	}
	return size
}
