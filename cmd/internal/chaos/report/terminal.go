package report

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"

	"raftlist/cmd/internal/chaos/prose"
)

// shownViolations is how many of a check's violations the terminal gets.
const shownViolations = 5

// Headline is the run in one line.
func (r Run) Headline() string {
	head := fmt.Sprintf("%-7s %s, seed %d: ", strings.ToUpper(string(r.Outcome())), r.Scenario, r.Seed)
	if r.Skipped != "" {
		return head + printable(r.Skipped)
	}
	return head + fmt.Sprintf("%s, %s calls answered, %s not run, %s unknown, longest pause %s",
		prose.Counted(r.Elections(), "leader change"), prose.Number(r.Traffic.OK),
		prose.Number(r.Traffic.NotRun), prose.Number(r.Traffic.Unknown), prose.Duration(r.Traffic.Pause))
}

// Text is the run for a terminal. It lists the checks that passed only if
// everyCheck is set.
func (r Run) Text(everyCheck bool) string {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(printable(fmt.Sprintf(format, args...)) + "\n") }
	line("%s", r.Headline())
	if r.Skipped == "" {
		line("  faults: %s", r.FaultsThatRan())
	}
	if len(r.Patterns) > 0 {
		line("  %s\n\n%s", r.Finding(), r.patternTable())
	}
	for _, check := range r.ChecksByUrgency() {
		if !everyCheck && check.Outcome() == Passed {
			continue
		}
		mark := map[Outcome]string{Passed: "ok", Failed: "FAIL", Inconclusive: "?"}[check.Outcome()]
		line("  %-4s  %s", mark, strings.TrimSuffix(check.Name+": "+check.Detail, ": "))
		if check.Doubt != "" {
			line("        %s", check.Doubt)
		}
		for _, violation := range check.Violations[:min(len(check.Violations), shownViolations)] {
			line("        %s", strings.ReplaceAll(violation, "\n", "\n          "))
		}
		if more := len(check.Violations) - shownViolations; more > 0 {
			line("        and %d more", more)
		}
	}
	if r.Logs != "" {
		line("  logs and data: %s", r.Logs)
	}
	if r.Outcome().Bad() {
		line("  repeat with:   %s", r.Repeat)
	}
	return text.String()
}

func (r Run) patternTable() string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(columns, "  pattern\tlost\tstranded\trepeated\tdead letters\tfinished\tpushed\twhose fault")
	for _, p := range r.Patterns {
		_, _ = fmt.Fprintf(columns, "  %s\t%d\t%d\t%d\t%d\t%d\t%d\t%s\n", p.Name, p.Lost, p.Stranded, p.Repeated, p.Dead, p.Finished, p.Pushed, blame(p))
	}
	_ = columns.Flush() // writes to memory
	return text.String()
}

// printable keeps text from a log or a reply from controlling the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
