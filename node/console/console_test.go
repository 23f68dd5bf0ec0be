package console

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/transport/resp/session"
	"raftlist/transport/web/api"
)

func named(name string) figures {
	return figures{Key: keyspace.Key{Name: name}, role: api.Queue, hasAge: true, hasFlow: true}
}

// watch judges a queue after two minutes in which change is made to it each second.
func watch(name string, live bool, change func(f *figures, second int64)) row {
	f, w, now := named(name), flow{}, int64(0)
	for second := range int64(120) {
		change(&f, second)
		now = 1000 * (second + 1)
		w = w.after(&f, now, live)
	}
	return judge(f, w, now)
}

func stuck(f *figures, second int64) { f.ready, f.popped, f.oldestMillis = 2, 1, 1000*second }

func TestTroubleRanksBeforeDepth(t *testing.T) {
	busy := func(ready int64) func(*figures, int64) {
		return func(f *figures, second int64) { f.ready, f.pushed, f.popped = ready, 500*second, 500*second }
	}
	want := []row{
		watch("held", true, func(f *figures, _ int64) { f.held = 1 }),
		watch("stuck", true, stuck),
		watch("dead", true, func(f *figures, _ int64) { f.dead = 1 }),
		watch("paused", true, func(f *figures, second int64) { stuck(f, second); f.paused = true }),
		watch("slow", true, func(f *figures, second int64) { f.ready, f.popped, f.oldestMillis = 1e6, second/50, 1e9 }),
		watch("busy and empty", true, busy(0)),
		watch("busy and nearly so", true, busy(900)),
		watch("kept", true, func(f *figures, _ int64) { f.ready, f.oldestMillis = 50, 1e9 }),
		watch("seen from a node that is cut off", false, stuck),
	}
	got := shortlist{order: byRank, limit: len(want)}
	for _, i := range rand.Perm(len(want)) {
		got.offer(&want[i])
	}
	if !slices.Equal(got.sort(), want) {
		t.Errorf("got %v", keysOf(got.rows))
	}
}

func TestPagesHaveEveryMatchOnceAndInOrder(t *testing.T) {
	var rows []row
	var want []keyspace.Key
	for n := range 1234 {
		r := row{figures: named(fmt.Sprintf("Queue%04d", n))}
		if r.DB, r.ready = n%2, int64(-n); r.DB == 1 {
			want = append(want, r.Key)
		}
		rows = append(rows, r)
	}
	rand.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	var got []keyspace.Key
	for offset := 0; offset < len(want); offset += pageRows {
		got = append(got, search(rows, api.Query{Search: "qUEUE", DB: 1, Sort: "ready", Offset: offset}).keys...)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if past := search(rows, api.Query{DB: -1, Offset: 1 << 40}); past.offset != 1200 || len(past.keys) != 34 {
		t.Errorf("past the end: %+v", past)
	}
	if none := search(rows, api.Query{DB: -1, Only: api.Dead}); none.matching != 0 {
		t.Errorf("got %+v", none)
	}
}

func TestHistoryIsBoundedAndKeepsWhatMatters(t *testing.T) {
	var h history
	leading, opened := named("leading"), named("opened")
	h.lead([]keyspace.Key{leading.Key}, 0)
	h.want(opened, 0, openedMillis)
	for n := range 2 * maxFollowed {
		h.want(named(fmt.Sprint(n)), int64(n), int64(n))
	}
	if len(h.followed) != maxFollowed || h.followed[leading.Key] == nil || h.followed[opened.Key] == nil {
		t.Fatalf("following %v", h.keys())
	}
	const day = 86_400_000
	for now := int64(0); now <= 2*day; now += samplePause.Milliseconds() {
		leading.pushed = now / 10
		h.record([]figures{leading}, now)
	}
	for _, span := range []int64{300_000, 3_600_000, day} {
		if got := h.since(leading.Key, 2*day, span); len(got) > 300 || got[len(got)-1].At != 2*day || 2*day-got[0].At < span*98/100 {
			t.Errorf("%d samples from %d for a span of %d", len(got), got[0].At, span)
		}
	}
	if _, rates := h.recent(leading.Key, 2*day); *rates != (api.Rates{In: 100}) {
		t.Errorf("got %+v", rates)
	}
}

func TestTheSurveyorKeepsToItsShareOfTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const work, span = 50 * time.Millisecond, time.Hour
		taken := make(chan bool, 10_000)
		s := newSurveyor(func(_ context.Context, _ *census, watched bool) *census {
			time.Sleep(work)
			taken <- watched
			return &census{work: work, ended: time.Now()}
		})
		go s.run(t.Context())
		for _, seen := range []bool{false, true} {
			for began := time.Now(); time.Since(began) < span; time.Sleep(2 * time.Second) {
				if c := s.current(t.Context(), seen); seen && time.Since(c.ended) > watchedRestFactor*work+time.Second {
					t.Fatalf("an open console got a census from %v ago", time.Since(c.ended))
				}
			}
			share := float64(len(taken)) * float64(work) / float64(span)
			if want := map[bool]float64{false: 0.001, true: 0.01}[seen]; share < 0.9*want || share > 1.1*want {
				t.Errorf("seen %v: the share is %v", seen, share)
			}
			for len(taken) > 0 {
				<-taken
			}
		}
	})
}

// scripted is a session whose results are given.
type scripted struct {
	// applied counts the polls of the node's copy, which has the action from the third on.
	applied uint64
	results chan session.Result
	sent    []string
}

func (s *scripted) Submit(ops entry.Ops) {
	op, _ := new(entry.OpReader).Next(ops)
	s.sent = append(s.sent, string(op.Commands[0].Args[2]))
}
func (s *scripted) Results() <-chan session.Result      { return s.results }
func (s *scripted) CaughtUp(applied entry.BatchID) bool { return applied.Seq >= 3 }
func (s *scripted) Close()                              {}

func TestAnActionStopsAtAnUnknownOutcome(t *testing.T) {
	s := &scripted{results: make(chan session.Result, 3)}
	s.results <- session.Result{} // Other clients had the turn.
	s.results <- session.Result{Done: 1, Replies: []byte("*2\r\n$4\r\nnext\r\n:1000\r\n")}
	s.results <- session.Result{Ending: session.Uncertain}
	a := actor{open: func(uint64) Session { return s }, applied: func() entry.BatchID {
		s.applied++
		return entry.BatchID{Seq: s.applied}
	}}
	if got := a.act(api.Action{Verb: "retry-all"}); got.Ending != api.Unknown || got.Count != 1000 || strings.Join(s.sent, " ") != "0 0 next" || s.applied != 3 {
		t.Errorf("got %+v after sending %q", got, s.sent)
	}
}

func TestAStreamIsStuckWhileItsSlowestGroupReadsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		popped, read int64
		want         troubles
	}{"trimmed": {1, 0, stalled}, "read": {1, 1, 0}, "without a group": {0, 0, 0}} {
		got := watch(name, true, func(f *figures, second int64) {
			f.role, f.ready, f.oldestMillis = api.Stream, 5, 1e9
			f.popped, f.cursor.Major = c.popped*second, uint64(c.read*second)
		})
		if got.troubles != c.want {
			t.Errorf("%s: got %v", name, got.troubles.names())
		}
	}
}
