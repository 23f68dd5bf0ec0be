package e2e

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// A fixture's snapshot names the blocks of a list and a stream, which compress to little. Its
// log cuts both down to a few elements from inside a block, so that the backup is small too.
const (
	fixtureBacklogLength = 1100
	fixtureBacklogChecks = `SELECT 0 -> OK
LLEN sealed-list -> 2
LINDEX sealed-list 0 -> xxx500
LINDEX sealed-list 1 -> xxx501
XLEN sealed-stream -> 20
XRANGE sealed-stream - + COUNT 1 -> xxx1081]
`
)

func fillFixtureBacklog(t *testing.T, addr string) {
	conn := dial(t, addr)
	for i := 1; i <= fixtureBacklogLength; i++ {
		place := strconv.Itoa(i)
		expect(t, conn, place, "RPUSH", "sealed-list", strings.Repeat("x", 30<<10)+place)
		expect(t, conn, place+"-0", "XADD", "sealed-stream", place, "field", strings.Repeat("x", 4<<10)+place)
	}
}

func trimFixtureBacklog(t *testing.T, addr string) {
	conn := dial(t, addr)
	expectLine(t, conn, "OK", "LTRIM sealed-list 499 500")
	expectLine(t, conn, "1080", "XTRIM sealed-stream MAXLEN 20")
}

// isTakenByNode tells a snapshot from the one that a restore writes, at the first term and index.
func isTakenByNode(snapshot string) bool { return !strings.HasPrefix(filepath.Base(snapshot), "1-1-") }
