// Raftlist is a replicated list and queue store that speaks Redis's protocol.
package main

import "raftlist/cmd/internal/commandline"

type commands struct {
	Dev     devCommand     `cmd:"" help:"Run a local cluster to try things on."`
	Serve   serveCommand   `cmd:"" help:"Run one node."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

func main() {
	commandline.Main("raftlist", "A replicated list and queue store that speaks Redis's protocol.", &commands{})
}
