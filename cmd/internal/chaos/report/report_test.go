package report

import (
	"strings"
	"testing"
	"time"

	"raftlist/cmd/internal/chaos/workload"
)

const markup = `"><img src=x onerror=alert(1)></svg><script>alert(2)</script>`

// runSaying has the text in every place that takes one.
func runSaying(text string) Run {
	return Run{
		Scenario: text, Summary: text, Repeat: text, Logs: text, Nodes: []string{text},
		Traffic:  Traffic{Step: time.Second, Slices: []Slice{{Calls{5, 1, 1}, time.Millisecond, time.Second}, {}}},
		Faults:   []Fault{{Name: text, Nodes: []string{text}, End: 2 * time.Second, Note: text}},
		Leaders:  []Leadership{{Node: text, End: time.Second}},
		Checks:   []Check{{Name: text, Detail: text, Violations: []string{text}, Doubt: text}},
		Patterns: []workload.PatternResult{{Name: text}}, Conditions: []string{text}, Unreached: []string{text},
	}
}

func TestTextStaysText(t *testing.T) {
	page, err := Runs{runSaying(markup), {Skipped: markup}, {}}.Page()
	if err != nil {
		t.Fatal(err)
	}
	for _, unwanted := range []string{"<img", "<script", "ZgotmplZ", "NaN", "http://", "https://"} {
		if strings.Contains(string(page), unwanted) {
			t.Errorf("the page contains %q", unwanted)
		}
	}
	if !strings.Contains(string(page), "&lt;script&gt;alert(2)") {
		t.Error("the page lost the text")
	}
	if text := runSaying("a\x1b[2J\rb").Text(true); strings.ContainsAny(text, "\x1b\r") {
		t.Errorf("control characters reach the terminal: %q", text)
	}
}

func TestTheWorstOutcomeCounts(t *testing.T) {
	good, doubtful, bad := Check{}, Check{Doubt: "?"}, Check{Violations: []string{"lost"}}
	for _, c := range []struct {
		runs Runs
		want Outcome
	}{
		{Runs{{Checks: []Check{good}}, {Skipped: "no"}}, Passed},
		{Runs{{Checks: []Check{good}}, {Checks: []Check{good, doubtful}}}, Inconclusive},
		{Runs{{Checks: []Check{doubtful}}, {Checks: []Check{doubtful, bad, good}}}, Failed},
		{Runs{{}}, Inconclusive},
		{Runs{{Skipped: "no"}}, Skipped},
	} {
		if got := c.runs.Outcome(); got != c.want {
			t.Errorf("%s: got %s, want %s", c.runs.Tally(), got, c.want)
		}
	}
}

func TestMeter(t *testing.T) {
	const ms = time.Millisecond
	start := time.Now()
	meter := NewMeter(start, plannedSlices*time.Second)
	for _, call := range []struct {
		end, took time.Duration
		ending    workload.Ending
	}{
		{100 * ms, 2 * ms, workload.OK}, {200 * ms, 2 * ms, workload.OK}, {300 * ms, 90 * ms, workload.OK},
		{1500 * ms, 900 * ms, workload.NotRun}, {1600 * ms, 900 * ms, workload.Unknown}, {2800 * ms, ms, workload.OK},
	} {
		meter.Observe(workload.Sample{Start: start.Add(call.end - call.took), End: start.Add(call.end), Ending: call.ending})
	}
	got := meter.Traffic(3 * time.Second)
	if got.Calls != (Calls{4, 1, 1}) || got.Pause != 2500*ms || len(got.Slices) != 3 || got.Slices[1].Calls != (Calls{0, 1, 1}) {
		t.Fatalf("%+v", got)
	}
	if first := got.Slices[0]; first.Slowest != 90*ms || (first.Median-2*ms).Abs() > ms/4 {
		t.Errorf("%+v", first)
	}
	if pause := meter.Traffic(10 * time.Second).Pause; pause != 7200*ms {
		t.Errorf("silence until the end is a pause of %v", pause)
	}
}
