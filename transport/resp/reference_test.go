package resp

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"text/template"

	"raftlist/fsm/command"
	"raftlist/transport/resp/commands"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

type referenceGroup struct {
	name, Title string
	Rows        []referenceRow
}

type referenceRow struct{ Usage, Summary string }

func referenceGroups() []referenceGroup {
	groups := []referenceGroup{
		{name: "list", Title: "Lists"}, {name: "string", Title: "Strings"}, {name: "generic", Title: "Keys"},
		{name: "transactions", Title: "Transactions"}, {name: "connection", Title: "Connection"}, {name: "server", Title: "Server"},
		{name: "pubsub", Title: "Pub/sub"}, {name: "hash", Title: "Hashes"}, {name: "set", Title: "Sets"},
		{name: "sorted-set", Title: "Sorted sets"}, {name: "bitmap", Title: "Bit fields"}, {name: "scripting", Title: "Scripts"},
	}
	for _, command := range commands.NewTable().Public() {
		if len(command.Subcommands) > 0 && !command.Accepts(1) {
			continue
		}
		at := slices.IndexFunc(groups, func(g referenceGroup) bool { return g.name == command.Group })
		if at < 0 {
			at, groups = len(groups), append(groups, referenceGroup{name: command.Group, Title: strings.ToUpper(command.Group[:1]) + command.Group[1:]})
		}
		groups[at].Rows = append(groups[at].Rows, referenceRow{usage(command.Row), command.Summary})
	}
	return groups
}

func usage(command *command.Row) string {
	name := strings.ToUpper(strings.ReplaceAll(command.Name, "|", " "))
	return strings.ReplaceAll(strings.TrimSpace(name+" "+command.Syntax), "|", `\|`)
}

func TestCommandReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/commands.md"
	page := struct {
		Groups []referenceGroup
		Hints  string
	}{Groups: referenceGroups()}
	for _, names := range commands.HintNames() {
		page.Hints += "- `" + strings.Join(names, "`, `") + "`\n"
	}
	var want strings.Builder
	if err := template.Must(template.ParseFiles("testdata/commands.md.tmpl")).Execute(&want, page); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(path, []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want.String() {
		t.Error("docs/commands.md is stale; run: go test ./transport/resp -run CommandReference -update")
	}
}
