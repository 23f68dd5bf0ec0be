package importer

import (
	"slices"
	"strconv"

	"raftlist/cmd/internal/respclient"
)

const (
	// pieceElements is how many elements are read at a time.
	pieceElements = 512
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
	read   func(key, cursor string) []string
	// parse returns a piece as arguments for write, and the next cursor.
	parse func(reply respclient.Reply, cursor string) (args []string, next string)
}

// kinds is keyed by what TYPE replies.
var kinds = map[string]kind{
	"string": {"SET", 1, "STRLEN", readString, parseString},
	"list":   {"RPUSH", 1, "LLEN", readRange, parseRange},
	"hash":   {"HSET", 2, "HLEN", readScan("HSCAN"), parseScan},
	"set":    {"SADD", 1, "SCARD", readScan("SSCAN"), parseScan},
	"zset":   {"ZADD", 2, "ZCARD", readScan("ZSCAN"), parseScores},
}

// readString reads one byte more than fits, which tells a string that is too long.
func readString(key, _ string) []string {
	return []string{"GETRANGE", key, "0", strconv.Itoa(maxElementBytes)}
}

func parseString(reply respclient.Reply, _ string) ([]string, string) {
	return []string{string(reply.Text)}, ends
}

func readRange(key, cursor string) []string {
	return []string{"LRANGE", key, cursor, advance(cursor, pieceElements-1)}
}

func parseRange(reply respclient.Reply, cursor string) ([]string, string) {
	if len(reply.Items) < pieceElements {
		return reply.Strings(), ends
	}
	return reply.Strings(), advance(cursor, pieceElements)
}

func advance(index string, by int) string {
	n, _ := strconv.Atoi(index) // It is our own.
	return strconv.Itoa(n + by)
}

func readScan(command string) func(key, cursor string) []string {
	return func(key, cursor string) []string {
		return []string{command, key, cursor, "COUNT", strconv.Itoa(pieceElements)}
	}
}

func parseScan(reply respclient.Reply, _ string) ([]string, string) {
	if len(reply.Items) != 2 {
		return nil, ends
	}
	return reply.Items[1].Strings(), reply.Items[0].String()
}

// parseScores puts each score before its member.
func parseScores(reply respclient.Reply, cursor string) ([]string, string) {
	args, next := parseScan(reply, cursor)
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
