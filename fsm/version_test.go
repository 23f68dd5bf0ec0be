package fsm_test

import (
	"bytes"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/entry"
)

func runAtVersion(t *testing.T, m *fsm.Machine, version entry.Version, line string) string {
	batch := entry.Batch{ID: entry.BatchID{Node: 1, Boot: 1, Seq: m.Index() + 1}, Runs: []entry.Run{{Conn: 1, Ops: entry.Ops(nil).Append(single(line))}}}
	return string(applyEncoded(t, m, entry.Encode(version, m.Now(), nil, [][]byte{batch.Encode()}), true)[0].Runs[0].Replies)
}

func TestAnEntryFindsOnlyTheCommandsOfItsVersion(t *testing.T) {
	m := threeMembers()
	for _, step := range []struct {
		version    entry.Version
		line, want string
	}{
		{1, fsm.SetLimitFactor + " 7", "-ERR unknown command\r\n"},
		{2, fsm.GetLimitFactor, "$1\r\n1\r\n"},
		{2, fsm.SetLimitFactor + " 0", "-ERR value is not an integer or out of range\r\n"},
		{2, fsm.SetLimitFactor + " 7", "+OK\r\n"},
		{2, fsm.GetLimitFactor, "$1\r\n7\r\n"},
	} {
		if got := runAtVersion(t, m, step.version, step.line); got != step.want {
			t.Errorf("%s at version %d: got %q, want %q", step.line, step.version, got, step.want)
		}
	}
}

func TestASnapshotHasTheFormatOfTheClustersVersion(t *testing.T) {
	m := threeMembers()
	for version := entry.Oldest; version <= entry.Newest; version++ {
		runAtVersion(t, m, version, fsm.SetLimitFactor+" 7")
		saved := encoded(t, m.Snapshot())
		if format := entry.Version(saved[1+len("raftlist snapshot")]); format != version {
			t.Errorf("the snapshot of version %d has format %d", version, format)
		}
		restored, err := fsm.Restore(bytes.NewReader(saved), nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := runAtVersion(t, restored, version, fsm.GetLimitFactor), runAtVersion(t, m, version, fsm.GetLimitFactor); got != want {
			t.Errorf("after a restore at version %d the factor is %q, want %q", version, got, want)
		}
	}
}
