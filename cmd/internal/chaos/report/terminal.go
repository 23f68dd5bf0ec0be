package report

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// shownViolations is how many of a check's violations the terminal gets.
const shownViolations = 5

// Headline is the run in one line.
func (r Run) Headline() string {
	head := fmt.Sprintf("%-7s %s, seed %d: ", strings.ToUpper(string(r.Outcome())), r.Scenario, r.Seed)
	if r.Skipped != "" {
		return head + printable(r.Skipped)
	}
	return head + fmt.Sprintf("%s, %s, %s calls answered, %s not run, %s unknown, longest pause %v",
		Counted(len(r.Faults), "fault"), Counted(r.Elections(), "leader change"), grouped(r.Traffic.OK),
		grouped(r.Traffic.NotRun), grouped(r.Traffic.Unknown), r.Traffic.Pause.Round(time.Millisecond))
}

// Text is the run for a terminal. It lists the checks that passed only if
// everyCheck is set.
func (r Run) Text(everyCheck bool) string {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(printable(fmt.Sprintf(format, args...)) + "\n") }
	line("%s", r.Headline())
	for _, check := range r.Checks {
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
	for _, table := range r.Tables {
		line("\n  %s", table.Title)
		columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		for _, row := range append([][]string{table.Header}, table.Rows...) {
			_, _ = fmt.Fprintln(columns, "  "+printable(strings.Join(row, "\t")))
		}
		_ = columns.Flush() // writes to memory
		line("")
	}
	if r.Logs != "" {
		line("  logs and data: %s", r.Logs)
	}
	if r.Outcome().Bad() {
		line("  repeat with:   %s", r.Repeat)
	}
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
