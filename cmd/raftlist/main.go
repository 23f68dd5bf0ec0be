// Raftlist is a replicated list and queue store that speaks Redis's protocol.
package main

import (
	"os"

	"raftlist/cmd/internal/commandline"
)

type commands struct {
	Dev     devCommand     `cmd:"" help:"Run a local cluster to try things on."`
	Serve   serveCommand   `cmd:"" help:"Run one node."`
	Status  statusCommand  `cmd:"" help:"Show the members and the deepest queues."`
	Member  memberCommand  `cmd:"" help:"List, add and remove members."`
	Backup  backupCommand  `cmd:"" help:"Save a consistent copy of a running cluster."`
	Restore restoreCommand `cmd:"" help:"Make a data directory for a new cluster from a backup."`
	Recover recoverCommand `cmd:"" help:"Start a new cluster from one survivor's data."`
	Import  importCommand  `cmd:"" help:"Copy keys from a running Redis."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		makeEndingsPlain()
		// Before signals are caught, or one could be lost.
		relaxTimers()
	}
	commandline.Main("raftlist", "A replicated list and queue store that speaks Redis's protocol.", &commands{})
}
