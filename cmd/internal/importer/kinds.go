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
	// write adds elements, of width arguments each. The type is copied if the target has this command.
	write string
	width int
	// length measures a value on either side.
	length string
	read   func(key string, at span) []string
	// parse returns a piece as arguments for write, and the next cursor.
	parse func(reply respclient.Reply, at span) (args []string, next string)
	// probes find out whether the target has the same piece.
	probes func(key string, p piece) []probe
}

// span is where a piece begins, and about how many elements it has.
type span struct {
	cursor string
	count  int
}

// piece is part of a value, as arguments for write.
type piece struct {
	span
	args []string
}

// kinds is keyed by what TYPE replies.
var kinds = map[string]kind{
	"string": {"APPEND", 1, "STRLEN", readString, parseString, probeString},
	"list":   {"RPUSH", 1, "LLEN", readRange, parseRange, probeRange},
	"hash":   {"HSET", 2, "HLEN", readScan("HSCAN"), parseScan, probeFields},
	"set":    {"SADD", 1, "SCARD", readScan("SSCAN"), parseScan, probeMembers},
	"zset":   {"ZADD", 2, "ZCARD", readScan("ZSCAN"), parseScores, probeScores},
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
		bytes := 0
		for _, arg := range args[i : i+k.width] {
			if bytes += len(arg) + argumentBytes; len(arg) > maxElementBytes || bytes > maxCommandBytes-pipelineBytes {
				return nil, false
			}
		}
		if runBytes += bytes; runBytes > pipelineBytes && i > first {
			runs, first, runBytes = append(runs, args[first:i]), i, bytes
		}
	}
	if first < len(args) {
		runs = append(runs, args[first:])
	}
	return runs, true
}
