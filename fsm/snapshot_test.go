package fsm_test

import (
	"bytes"
	"strings"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/command"
)

func expectRestorable(t *testing.T, m *fsm.Machine) {
	t.Helper()
	saved := encoded(t, m.Snapshot())
	restored, err := fsm.Restore(bytes.NewReader(saved), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(encoded(t, restored.Snapshot()), saved) {
		t.Fatal("the restored state differs")
	}
}

func TestASnapshotAfterTheLargestPopCanBeRestored(t *testing.T) {
	m, longest := threeMembers(), strings.Repeat("x", command.MaxElementBytes)
	expectReply(t, runEach(t, m, single("RPUSH q "+longest), single("RENAME q "+longest), single("LPOP "+longest)), "+OK\r\n$16777216\r\n")
	expectRestorable(t, m)
}

func TestWhatAScriptOfVersion1StoredCanBeRestored(t *testing.T) {
	m := threeMembers()
	if got := runAtVersion(t, m, 1, "EVAL return(redis.call('rpush','q',('x'):rep(33*2^20))) 0"); got != ":1\r\n" {
		t.Fatalf("got %q", got)
	}
	expectRestorable(t, m)
}
