package store

import (
	"errors"
	"os"
	"reflect"
	"testing"
	"time"

	"raftlist/node/refusal"
)

func copyOf(t *testing.T, d *Dir) string {
	path := t.TempDir()
	must(t, os.CopyFS(path, os.DirFS(d.path)))
	return path
}

func advance(t *testing.T, d *Dir, term, from, to uint64) Stamp {
	must(t, d.Stable().SetUint64([]byte(termKey), term))
	must(t, d.Log().StoreLogs(entries(from, to, term)))
	return Stamp{d.Boot(), term, to}
}

func TestACopyCannotCoverUpWhatItLacks(t *testing.T) {
	only(t, WAL)
	d := open(t, t.TempDir())
	held := advance(t, d, 1, 1, 5)
	saved := copyOf(t, d)
	lost := map[string]Stamp{"an entry": advance(t, d, 1, 6, 6), "a term": {d.Boot(), 2, 0}, "a start": {Boot: reopen(t, d).Boot()}}
	for name, stamp := range lost {
		t.Run(name, func(t *testing.T) {
			c := open(t, copyOf(t, &Dir{path: saved}))
			advance(t, c, 3, 6, 20)
			c = reopen(t, reopen(t, c))
			must(t, c.CheckStamps("a member", held))
			err := c.CheckStamps("a member", held, stamp)
			if !errors.Is(err, ErrEarlierCopy) || !refusal.Is(err) {
				t.Fatal(err)
			}
			wantText(t, reopen(t, c).CheckStamps("nobody"), "earlier copy", "empty directory", "a member shows")
		})
	}
}

func TestARunningNodeThatWasSetBackIsAnEarlierCopy(t *testing.T) {
	only(t, WAL)
	d := open(t, t.TempDir())
	stamp := advance(t, d, 1, 1, 5)
	must(t, d.CheckStamps("a member", stamp))
	stamp.Index++
	wantText(t, d.CheckStamps("a member", stamp), "earlier copy")
}

func TestWhatRaftMayTakeBackRaisesNoAlarm(t *testing.T) {
	d := open(t, t.TempDir())
	var seen []Stamp
	check := func(stamps ...Stamp) {
		t.Helper()
		seen = append(seen, stamps...)
		must(t, d.CheckStamps("a member", seen...))
		d = reopen(t, d)
		must(t, d.CheckStamps("a member", seen...))
	}
	check(advance(t, d, 1, 1, 30))

	// A later leader cuts the tail.
	must(t, d.Stable().SetUint64([]byte(termKey), 2))
	must(t, d.Log().DeleteRange(11, 30))
	check(d.Stamp())
	check(advance(t, d, 2, 11, 12))

	// A snapshot takes the place of the log.
	saveSnapshot(t, d, 12, 2)
	must(t, d.Log().DeleteRange(1, 12))
	check(Stamp{d.Boot(), 2, 12})

	// The first release counts its start and drops the list. What it acknowledges is put down to the last known start.
	last := d.Boot()
	d = reopen(t, d)
	must(t, d.identity.update(func(record *identityRecord) { record.Boot, record.Starts = record.Boot+1, nil }))
	advance(t, d, 2, 13, 40)
	d = reopen(t, d)
	check(Stamp{last, 2, 40}, Stamp{0, 2, 40})

	if tested == WAL {
		for range keptStarts {
			check(d.Stamp())
		}
	}
}

func TestBootNumbersRiseAndDoNotRepeatWhateverTheClockSays(t *testing.T) {
	now := time.Now()
	previous := nextBoot(0, now)
	if later := nextBoot(0, now.Add(time.Millisecond)); later <= previous {
		t.Errorf("a copy that starts later gets %d, after %d", later, previous)
	}
	for _, clock := range []time.Time{now, now.Add(-time.Hour), {}, now.AddDate(5000, 0, 0)} {
		boots := map[uint64]bool{}
		for range 4 {
			boot := nextBoot(previous, clock)
			if boots[boot] = true; boot <= previous || boot > previous+1<<bootRandomBits {
				t.Errorf("at %v boot %d follows %d", clock, boot, previous)
			}
		}
		if len(boots) == 1 {
			t.Errorf("at %v copies get the same number", clock)
		}
	}
}

func TestPeerStampsSurviveAndATornBlockClaimsNothing(t *testing.T) {
	only(t, WAL)
	d := open(t, t.TempDir())
	known := d.PeerStamps()
	for boot := range uint64(keptPeerStarts + 1) {
		known.Note(7, Stamp{Boot: boot + 1, Term: 3})
	}
	known.Note(8, Stamp{Boot: 1})
	if known.NoteLeader(7, 4, 9) || known.Note(7, Stamp{5, 2, 99}) || !known.NoteFollower(7, 3, 6) {
		t.Error("only the last of these is news")
	}
	must(t, known.Save(func(node uint64) bool { return node == 7 }))
	d = reopen(t, d)
	want := []Stamp{{2, 3, 0}, {3, 3, 0}, {4, 3, 0}, {5, 3, 6}}
	if got := d.PeerStamps().Of(7); !reflect.DeepEqual(got, want) || d.PeerStamps().Of(8) != nil {
		t.Fatalf("got %v and %v, want %v and nothing", got, d.PeerStamps().Of(8), want)
	}
	_, err := d.marks.file.WriteAt([]byte{0xff}, peerStampsOffset+30)
	must(t, err)
	if got := reopen(t, d).PeerStamps().Of(7); got != nil {
		t.Fatalf("a torn block claims %v", got)
	}
}
