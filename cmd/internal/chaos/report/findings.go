package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"raftlist/cmd/internal/chaos/prose"
	"raftlist/cmd/internal/chaos/workload"
)

// Finding says in a sentence or two why the run has its outcome.
func (r Run) Finding() string {
	switch r.Outcome() {
	case Skipped:
		return "It cannot run here: " + r.Skipped + "."
	case Failed:
		return "This did not hold: " + r.checkNames(Failed) + "."
	case Inconclusive:
		return "Nothing was found wrong, but this could not be decided: " + cmp.Or(r.checkNames(Inconclusive), "anything") + "."
	}
	var lost, stranded int
	for _, pattern := range r.Patterns {
		lost, stranded = lost+pattern.Lost, stranded+pattern.Stranded
	}
	if lost+stranded == 0 {
		return "Every check held."
	}
	return fmt.Sprintf("Every check held. The %s lost and the %s stranded are the fault of their patterns, which cannot bring back "+
		"a job once it has been handed out. The other patterns lost nothing.", prose.Counted(lost, "job"), prose.Number(stranded))
}

func (r Run) checkNames(outcome Outcome) string {
	var names []string
	for _, check := range r.Checks {
		if check.Outcome() == outcome {
			names = append(names, check.Name)
		}
	}
	return strings.Join(names, "; ")
}

// ChecksByUrgency has the failed checks first, and then the undecided.
func (r Run) ChecksByUrgency() []Check {
	rank := func(c Check) int { return slices.Index(worstFirst, c.Outcome()) }
	return slices.SortedStableFunc(slices.Values(r.Checks), func(a, b Check) int { return rank(a) - rank(b) })
}

// FaultsThatRan names each kind of fault that took effect, with how often it did.
func (r Run) FaultsThatRan() string {
	var kinds []string
	counts := map[string]int{}
	for _, fault := range r.Faults {
		if fault.Note == "" {
			continue
		}
		if counts[fault.Name]++; counts[fault.Name] == 1 {
			kinds = append(kinds, fault.Name)
		}
	}
	kills := 0
	for _, pattern := range r.Patterns {
		kills += pattern.Kills
	}
	if kills > 0 {
		kinds, counts["kill worker"] = append(kinds, "kill worker"), kills
	}
	for i, kind := range kinds {
		if counts[kind] > 1 {
			kinds[i] += " ×" + prose.Number(counts[kind])
		}
	}
	return cmp.Or(strings.Join(kinds, "; "), "none")
}

// blame says whose fault it is that a pattern's jobs were not each finished once.
func blame(p workload.PatternResult) string {
	switch {
	case p.Violated:
		return "raftlist: see the failed checks"
	case p.Lost > 0:
		return "the pattern: a popped job dies with its worker or its reply"
	case p.Stranded > 0:
		return "the pattern: nobody moves a dead worker's job back"
	case p.Repeated > 0:
		return "nobody: delivery is at least once"
	default:
		return ""
	}
}
