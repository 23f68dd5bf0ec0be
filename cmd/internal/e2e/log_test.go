package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// fillLog lengthens the log, but not the data.
func fillLog(t *testing.T, conn *respclient.Conn, mebibytes int) {
	t.Helper()
	filler := strings.Repeat("x", 1<<20)
	for range mebibytes {
		expect(t, conn, "OK", "SET", "filler", filler)
	}
}

var firstLogIndex = regexp.MustCompile(`(?m)^raftlist_first_log_index (\S+)$`)

// outrunLog writes until the leader has deleted all that its log holds now, so that a stopped node needs a snapshot.
// A finished snapshot does not show that: the log is shortened later, and spares for a while what a member needs.
func outrunLog(t *testing.T, leader *localcluster.Node) {
	t.Helper()
	conn, last := dial(t, leader.Addr), statusOf(t, leader).AppliedIndex
	fillLog(t, conn, 64)
	eventually(t, func() error {
		page := waitPage(t, urlOf(leader, "/metrics"), firstLogIndex.String())
		first, err := strconv.ParseFloat(firstLogIndex.FindStringSubmatch(page)[1], 64)
		if err == nil && uint64(first) <= last {
			fillLog(t, conn, 16)
			return fmt.Errorf("the log starts at entry %v, not past %d", first, last)
		}
		return err
	})
}

func hasSnapshot(node *localcluster.Node) error {
	if finished, _ := node.Snapshots(); len(finished) == 0 {
		return fmt.Errorf("%s has no snapshot", node.Name)
	}
	return nil
}
