package fsm_test

import (
	"fmt"
	"strings"
	"testing"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

func TestASmallValueIsScannedInStepsOnlyIfAMemberIsLong(t *testing.T) {
	const members, count = 72, 50
	for _, kind := range []struct {
		add, scan string
		texts     int // for each member
	}{
		{"SADD k %s", "SSCAN", 1}, {"ZADD k 1 %s", "ZSCAN", 2}, {"HSET k %s v", "HSCAN", 2}, {"HSET k f%.2s %[1]s", "HSCAN", 2},
	} {
		for _, test := range []struct {
			version         entry.Version
			longest, listed int
		}{{1, 65, members}, {2, 64, members}, {2, 65, count}} {
			m := threeMembers()
			run := func(line string) string { return runAtVersion(t, m, test.version, line) }
			run(fmt.Sprintf(kind.add, strings.Repeat("x", test.longest)))
			for i := range members - 1 {
				run(fmt.Sprintf(kind.add, fmt.Sprint(i)))
			}
			page := reply.Strings([]byte(run(fmt.Sprint(kind.scan, " k 0 COUNT ", count))))
			if listed, ended := len(page[1:])/kind.texts, string(page[0]) == "0"; listed != test.listed || ended != (listed == members) {
				t.Errorf("%s, %+v: got %d members and the cursor %s", kind.add, test, listed, page[0])
			}
		}
	}
}
