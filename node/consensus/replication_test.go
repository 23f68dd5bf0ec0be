package consensus

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/raft"
)

func TestViewFollowsAnElection(t *testing.T) {
	t.Parallel()
	a, b, c := newCluster(t)
	before := b.member().View()
	a.stop()
	if view := a.running.View(); view.Leading || view.Leader != 0 {
		t.Fatalf("a closed member shows %+v", view)
	}
	for view := before; view.Leader == 0 || view.Leader == a.id; view = b.member().View() {
		select {
		case <-view.Changed:
		case <-time.After(patience):
			t.Fatalf("no change after %+v", view)
		}
	}
	eventually(t, "the views agree", func() bool {
		leader, view := leaderOf(t, b, c), b.member().View()
		return view.Leader == leader.id && view.LeaderAddress == leader.door.address() &&
			view.Term > before.Term && view.Term == leader.member().Raft.CurrentTerm() && view.Leading == (leader == b)
	})
}

func TestLeaderOutlastsItsOnlyFollowersSlowInstall(t *testing.T) {
	a, b, slow := newCluster(t)
	slow.stop()
	write(t, "second", a, b)
	write(t, "third", a, b)
	a.compact()
	b.compact()
	entered, release := stallRestore(t, slow)
	start(slow)
	<-entered
	leader := leaderOf(t, a, b)
	view := leader.member().View()
	if leader == a {
		b.stop()
	} else {
		a.stop()
	}
	select {
	case <-view.Changed:
		t.Fatal("the leader stepped down")
	case <-time.After(3 * heartbeatTimeout):
	}
	release()
	write(t, "fourth", leader, slow)
}

func TestFollowerWithALongConflictingTailCatchesUp(t *testing.T) {
	t.Parallel()
	a, b, stale := newCluster(t)
	stale.stop()
	dir := stale.open()
	last, err := dir.Log().LastIndex()
	must(t, err)
	var newest raft.Log
	must(t, dir.Log().GetLog(last, &newest))
	var tail []*raft.Log
	for i := range uint64(30) {
		tail = append(tail, &raft.Log{Index: last + 1 + i, Term: newest.Term, Data: []byte("uncommitted")})
	}
	must(t, dir.Log().StoreLogs(tail))
	must(t, dir.Close())

	a.stop()
	start(a)
	write(t, "second", a, b)
	a.compact()
	b.compact()
	// The leader is still retrying an append from before, which would mend the tail without a snapshot.
	a.stop()
	b.stop()
	start(a, b)
	leaderOf(t, a, b)
	start(stale)
	awaitWord(t, "second", stale)
	write(t, "third", a, b, stale)
	if stale.fsm.has("uncommitted") {
		t.Fatal("applied an entry that was never committed")
	}
}

func TestRepeatedComplaintsAreLoggedOnce(t *testing.T) {
	var log logBuffer
	logger := newRaftLogger(slog.New(slog.NewTextHandler(&log, nil)))
	for range 100 {
		logger.Error("failed to heartbeat to", "peer", "b:1")
	}
	if text := log.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, "peer=b:1") {
		t.Fatalf("logged:\n%s", text)
	}
}
