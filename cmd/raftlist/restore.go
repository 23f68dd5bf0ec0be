package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"raftlist/cmd/internal/progress"
	"raftlist/node/rebuild"
)

const startRebuilt = "Start this node as usual, and the others with EMPTY data directories: they join it and copy the data."

type restoreCommand struct {
	File string `arg:"" help:"A file that raftlist backup wrote."`
	Data string `placeholder:"DIR" required:"" help:"New or empty data directory of one node."`
}

func (c *restoreCommand) Validate() error { return requireData(c.Data) }

func requireData(path string) error {
	if path == "" {
		return errors.New("give the node's data directory with --data")
	}
	return nil
}

func (c *restoreCommand) Run(ctx context.Context) error {
	meter := progress.Start(ctx, os.Stderr)
	defer meter.Stop()
	summary, err := rebuild.Restore(c.File, c.Data, meter.Step)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	_, err = fmt.Printf("Restored %s into %s, as the first node of a new cluster.\n%s\nDo not restore on other nodes. %s\n", c.File, c.Data, summary, startRebuilt)
	return err
}
