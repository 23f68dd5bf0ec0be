package commands

import (
	"testing"

	"raftlist/transport/resp/commands/syntax"
)

func TestEveryRowIsCompleteAndCanRun(t *testing.T) {
	unbound, table := behaviours(), NewTable()
	for _, ofTheNode := range []string{"status", "member", "backup"} {
		table.Offer(t.Context(), ofTheNode, nil)
	}
	for _, command := range table.Public() {
		delete(unbound, command.Name)
		needsSubcommand := len(command.Subcommands) > 0 && !command.Accepts(1)
		if !command.Replicated() && command.run == nil && !needsSubcommand && !command.Has(Commits) {
			t.Errorf("%s has no handler", command.Name)
		}
		if _, err := syntax.Parse(command.Syntax); err != nil || command.Summary == "" || command.Group == "" {
			t.Errorf("%s is not fully described: %v", command.Name, err)
		}
	}
	for name := range unbound {
		t.Errorf("%s has no row", name)
	}
}
