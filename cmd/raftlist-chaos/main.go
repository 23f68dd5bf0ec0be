// Raftlist-chaos runs a real raftlist cluster on loopback under faults, and
// checks that it keeps its promises.
package main

import (
	"fmt"

	"raftlist/cmd/internal/chaos"
	"raftlist/cmd/internal/commandline"
	"raftlist/cmd/internal/faults"
)

type commands struct {
	Run  runCommand  `cmd:"" default:"withargs" help:"Run scenarios and check them (the default command)."`
	List listCommand `cmd:"" help:"List the scenarios."`
}

type listCommand struct{}

func (listCommand) Run() error {
	for _, scenario := range chaos.Scenarios() {
		fmt.Printf("%-23s %s\n", scenario.Name, scenario.Summary)
	}
	return nil
}

func main() {
	faults.RunIfChild()
	commandline.Main("raftlist-chaos",
		"Run a real cluster on loopback under faults, and check that it loses nothing.", &commands{})
}
