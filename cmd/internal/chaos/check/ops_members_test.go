package check

import (
	"strconv"
	"testing"
	"time"
)

func says(op Op, r reply) Call { return Call{Op: op, Reply: r} }
func unanswered(op Op) Call    { return Call{Op: op, Ending: Unknown} }

// ending is a history whose last call must be accepted with the right reply, and rejected with the wrong one.
type ending struct {
	before       History
	last         Op
	right, wrong reply
}

// expectEndings puts each call of a history on a connection of its own, after the one before it.
func expectEndings(t *testing.T, endings map[string]ending) {
	for name, c := range endings {
		for sound, r := range map[bool]reply{true: c.right, false: c.wrong} {
			history := append(c.before, says(c.last, r))
			for i := range history {
				history[i].Conn, history[i].Start, history[i].End = strconv.Itoa(i), time.Duration(2*i), time.Duration(2*i+1)
			}
			if anomaly, err := history.Linearize(time.Minute); err != nil || (anomaly == nil) != sound {
				t.Errorf("%s, ending in %s: got %v, %v", name, r, anomaly, err)
			}
		}
	}
}

func TestHistoriesOfMembersAndScripts(t *testing.T) {
	low, high := "x", "y"
	if scoreOf(low) > scoreOf(high) {
		low, high = high, low
	}
	var (
		yes, no        = integer(1), integer(0)
		score          = strconv.Itoa(scoreOf(low))
		script         = Promotion{Sorted: "z", List: "q", Hash: "h", Field: "f"}
		uncached       = failure(noScript)
		get, has       = HashGet("h", "f"), SetHas("s", "m")
		ranks, wait    = SortedRange("z"), BlockingSortedPop("z", "1")
		set, add       = says(HashSet("h", "f", 7), yes), says(SetAdd("s", "m"), yes)
		first, second  = says(SortedAdd("z", low), yes), says(SortedAdd("z", high), yes)
		idle, promoted = says(script.Eval(), null()), says(script.Eval(), bulk(low))
	)
	expectEndings(t, map[string]ending{
		"stale field":               {History{set}, get, bulk("7"), null()},
		"field new twice":           {History{set}, set.Op, no, yes},
		"deleted field returns":     {History{set, says(HashDelete("h", "f"), yes)}, get, null(), bulk("7")},
		"unknown increment doubled": {History{set, unanswered(HashIncrement("h", "f"))}, get, bulk("8"), bulk("9")},
		"lost member":               {History{add}, has, yes, no},
		"member new twice":          {History{add}, add.Op, no, yes},
		"removed member returns":    {History{add, says(SetRemove("s", "m"), yes)}, has, no, yes},
		"ranks out of order":        {History{second, first}, ranks, list(low, high), list(high, low)},
		"wrong member popped":       {History{second, first}, SortedPop("z"), list(low, score), list(high, strconv.Itoa(scoreOf(high)))},
		"wrong score":               {History{first}, wait, list("z", low, score), list("z", low, "9")},
		"popped twice":              {History{first, says(wait, list("z", low, score))}, SortedPop("z"), list(), list(low, score)},
		"timeout took a member":     {History{first, says(wait, null())}, ranks, list(low), list()},
		"another member put back":   {History{first, unanswered(wait), says(ranks, list())}, ranks, list(low), list(high)},
		"script's pop put back":     {History{first, unanswered(script.Eval()), says(ranks, list())}, ranks, list(), list(low)},
		"half a script":             {History{first, unanswered(script.Eval()), says(Range("q"), list(low))}, get, bulk("1"), null()},
		"script ran twice":          {History{first, second, promoted}, Range("q"), list(low), list(low, high)},
		"script forgotten":          {History{idle, first}, script.EvalSHA(), bulk(low), uncached},
		"script never sent":         {History{first}, script.EvalSHA(), uncached, bulk(low)},
		"NOSCRIPT took effect":      {History{first, says(script.EvalSHA(), uncached)}, ranks, list(low), list()},
	})
}

func TestSortedIDsAreAccountedFor(t *testing.T) {
	add := answered("a", 0, 1, SortedAdd("z", "x"), integer(1))
	pop := answered("a", 2, 3, BlockingSortedPop("z", "1"), list("z", "x", "0"))
	for violations, history := range [][]History{
		{{add, pop, leaves()}, {add, leaves("x")}},
		{{add, pop, leaves("x")}, {add, uncertain("b", 2, pop.Op), leaves()}},
	} {
		for _, h := range history {
			if got := h.Account().Violations; len(got) != violations {
				t.Errorf("%v: got %q", h, got)
			}
		}
	}
}
