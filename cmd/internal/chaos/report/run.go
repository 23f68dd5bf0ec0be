// Package report holds the result of a chaos run, and shows it in a terminal
// and as a web page.
package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"raftlist/cmd/internal/chaos/prose"
	"raftlist/cmd/internal/chaos/workload"
)

// Outcome is the verdict on a run or on one of its checks.
type Outcome string

// Only Passed and Skipped count as success.
const (
	Passed       Outcome = "passed"
	Failed       Outcome = "failed"
	Inconclusive Outcome = "inconclusive"
	Skipped      Outcome = "skipped"
)

var worstFirst = []Outcome{Failed, Inconclusive, Passed, Skipped}

// Bad reports whether the outcome makes the tool fail.
func (o Outcome) Bad() bool { return o == Failed || o == Inconclusive }

// Check is one promise that was put to the test.
type Check struct {
	Name       string
	Detail     string
	Violations []string
	Doubt      string // why the check could not decide, if so
}

// Outcome is the verdict on the check.
func (c Check) Outcome() Outcome {
	switch {
	case len(c.Violations) > 0:
		return Failed
	case c.Doubt != "":
		return Inconclusive
	default:
		return Passed
	}
}

// Fault is a stretch of time in which something was wrong with some nodes.
type Fault struct {
	Name       string
	Nodes      []string
	Start, End time.Duration
	Note       string // what came of it
}

// Leadership is a stretch of time in which a node called itself the leader.
type Leadership struct {
	Node       string
	Term       uint64
	Start, End time.Duration
}

// Run is one scenario on one seed. Its times count from the start of the load.
type Run struct {
	Scenario string
	Summary  string
	Seed     uint64
	Repeat   string // the command that runs the same schedule again
	Logs     string // the folder that was kept, if any
	Skipped  string // why the scenario cannot run here, if so
	// Conditions held for the whole run, such as a distance between the nodes.
	Conditions []string
	// Unreached has the scenario's kinds of fault that the run had no time for.
	Unreached []string

	Nodes   []string
	Traffic Traffic
	Faults  []Fault
	Leaders []Leadership
	Checks  []Check
	// Patterns has a row for each way of consuming, in the consumer scenarios.
	Patterns []workload.PatternResult
}

// Outcome is the worst verdict of any check. A run without checks shows nothing.
func (r Run) Outcome() Outcome {
	has := func(outcome Outcome) bool {
		return slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Outcome() == outcome })
	}
	switch {
	case has(Failed):
		return Failed
	case r.Skipped != "":
		return Skipped
	case has(Inconclusive) || len(r.Checks) == 0:
		return Inconclusive
	default:
		return Passed
	}
}

// Elections is how many leaders followed the first.
func (r Run) Elections() int { return max(len(r.Leaders)-1, 0) }

// Runs is all that one command ran.
type Runs []Run

// Count is how many runs had the outcome.
func (runs Runs) Count(outcome Outcome) (count int) {
	for _, run := range runs {
		if run.Outcome() == outcome {
			count++
		}
	}
	return count
}

// Outcome is the worst verdict of any run.
func (runs Runs) Outcome() Outcome {
	for _, outcome := range worstFirst {
		if runs.Count(outcome) > 0 {
			return outcome
		}
	}
	return Skipped
}

// Tally says how the runs went, such as "3 runs: 1 failed, 2 passed".
func (runs Runs) Tally() string {
	if len(runs) == 0 {
		return "no run has finished"
	}
	var parts []string
	for _, outcome := range worstFirst {
		if count := runs.Count(outcome); count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", outcome))
		}
	}
	return prose.Counted(len(runs), "run") + ": " + strings.Join(parts, ", ")
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }
