package check

import (
	"fmt"
	"maps"
	"slices"
)

// Account is what became of the ids that a history pushed.
type Account struct {
	Acknowledged int
	// Lost counts the acknowledged ids that went to pops whose replies nobody got.
	Lost       int
	Violations []string
}

// Account requires each id to be received by a client or left in a list or sorted set, once.
func (h History) Account() Account {
	pushes, found, mayBeLost := map[string]Call{}, map[string]int{}, 0
	for _, call := range h {
		for _, id := range call.Op.adds {
			pushes[id] = call
		}
		switch {
		case call.Ending == OK && call.Op.takes > 0:
			for _, id := range call.Op.taken(call.Reply) {
				found[id]++
			}
		case call.Ending == Unknown && (call.MayLose || call.Op.putBack == nil):
			mayBeLost += call.Op.takes
		}
	}
	last := h[len(h)-1]
	for _, id := range last.Op.shows(last.Reply) {
		found[id]++
	}

	var account Account
	report := func(format string, args ...any) {
		account.Violations = append(account.Violations, fmt.Sprintf(format, args...))
	}
	for _, id := range slices.Sorted(maps.Keys(found)) {
		switch push, pushed := pushes[id]; {
		case !pushed:
			report("%s was never pushed", id)
		case push.Ending == NotRun:
			report("%s was refused and yet appeared: %s", id, push)
		case found[id] > 1:
			report("%s came out %d times from one push: %s", id, found[id], push)
		}
	}
	var missing []string
	for _, id := range slices.Sorted(maps.Keys(pushes)) {
		if pushes[id].Ending == OK {
			account.Acknowledged++
			if found[id] == 0 {
				missing = append(missing, id)
			}
		}
	}
	if account.Lost = min(len(missing), mayBeLost); account.Lost < len(missing) {
		report("acknowledged ids %v are missing, and unanswered pops can explain %d: %s", missing, mayBeLost, pushes[missing[0]])
	}
	return account
}
