package importer

import (
	"slices"
	"strconv"

	"raftlist/cmd/internal/respclient"
)

const (
	// pieceElements is the most elements that are read at a time.
	pieceElements = 512
	// blockBytes of a string count as an element.
	blockBytes = 1 << 10
	// maxElementBytes and maxCommandBytes are raftlist's limits.
	maxElementBytes = 16 << 20
	maxCommandBytes = 32 << 20
	// ends is both the first cursor and the one after the last piece, as in SCAN.
	ends = "0"
)

// kind is how to copy one of Redis's types.
type kind struct {
	// write adds elements, of width arguments each.
	write string
	width int
	// length measures a value on either side. The type is copied if the target has this command.
	length string
	// The rest is unset for a stream, which has more than elements.
	read func(key string, at span) []string
	// parse returns a piece as arguments for write, and the next cursor.
	parse func(reply respclient.Reply, at span) (args []string, next string)
	// probe finds out whether the target has the same piece.
	probe func(key string, p piece) []probe
}

func (k kind) isStream() bool { return k.write == "XADD" }

// span is where a piece begins, and about how many elements it has.
type span struct {
	cursor string
	count  int
}

// piece is part of a value, as arguments for write.
type piece struct {
	kind
	span
	args []string
}

func (p piece) commands(key string) (commands [][]string, fits bool) {
	runs, fits := p.split(p.args)
	for _, run := range runs {
		commands = append(commands, append([]string{p.write, key}, run...))
	}
	return commands, fits
}

func (p piece) probes(key string) []probe { return p.probe(key, p) }

func (p piece) bytes() (sum int) {
	for _, arg := range p.args {
		sum += len(arg)
	}
	return sum
}

// kinds is keyed by what TYPE replies.
var kinds = map[string]kind{
	"string": {"APPEND", 1, "STRLEN", readString, parseString, probeString},
	"list":   {"RPUSH", 1, "LLEN", readRange, parseRange, probeRange},
	"hash":   {"HSET", 2, "HLEN", readScan("HSCAN"), parseScan, probeFields},
	"set":    {"SADD", 1, "SCARD", readScan("SSCAN"), parseScan, probeMembers},
	"zset":   {"ZADD", 2, "ZCARD", readScan("ZSCAN"), parseScores, probeScores},
	"stream": {write: "XADD", length: "XLEN"},
}

func readString(key string, at span) []string {
	return []string{"GETRANGE", key, at.cursor, advance(at.cursor, at.count*blockBytes-1)}
}

func parseString(reply respclient.Reply, at span) ([]string, string) {
	return []string{string(reply.Text)}, after(at.cursor, len(reply.Text), at.count*blockBytes)
}

func readRange(key string, at span) []string {
	return []string{"LRANGE", key, at.cursor, advance(at.cursor, at.count-1)}
}

func parseRange(reply respclient.Reply, at span) ([]string, string) {
	return reply.Strings(), after(at.cursor, len(reply.Items), at.count)
}

// after returns the index that follows a range, unless that came out short.
func after(index string, got, asked int) string {
	if got < asked {
		return ends
	}
	return advance(index, asked)
}

func advance(index string, by int) string {
	n, _ := strconv.Atoi(index) // It is our own.
	return strconv.Itoa(n + by)
}

func readScan(command string) func(string, span) []string {
	return func(key string, at span) []string {
		return []string{command, key, at.cursor, "COUNT", strconv.Itoa(at.count)}
	}
}

func parseScan(reply respclient.Reply, _ span) ([]string, string) {
	if len(reply.Items) != 2 {
		return nil, ends
	}
	return reply.Items[1].Strings(), reply.Items[0].String()
}

// parseScores puts each score before its member.
func parseScores(reply respclient.Reply, at span) ([]string, string) {
	args, next := parseScan(reply, at)
	for pair := range slices.Chunk(args, 2) {
		slices.Reverse(pair)
	}
	return args, next
}

// split cuts arguments into runs of whole elements, each of pipelineBytes at most or else
// a single element. It fails if an element is more than the target takes.
func (k kind) split(args []string) (runs [][]string, ok bool) {
	first, runBytes := 0, 0
	for i := 0; i+k.width <= len(args); i += k.width {
		element := args[i : i+k.width]
		if isOversized(element) {
			return nil, false
		}
		bytes := commandBytes(element)
		if runBytes += bytes; runBytes > pipelineBytes && i > first {
			runs, first, runBytes = append(runs, args[first:i]), i, bytes
		}
	}
	if first < len(args) {
		runs = append(runs, args[first:])
	}
	return runs, true
}

func commandBytes(args []string) (sum int) {
	for _, arg := range args {
		sum += len(arg) + argumentBytes
	}
	return sum
}

// isOversized reports whether arguments that must go together are more than the target takes.
func isOversized(args []string) bool {
	return commandBytes(args) > maxCommandBytes-pipelineBytes || slices.ContainsFunc(args, func(arg string) bool { return len(arg) > maxElementBytes })
}

// fitting returns the commands if the target takes each of them.
func fitting(commands [][]string) ([][]string, bool) {
	if slices.ContainsFunc(commands, isOversized) {
		return nil, false
	}
	return commands, true
}
