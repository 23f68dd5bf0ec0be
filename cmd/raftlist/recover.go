package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"raftlist/cmd/internal/progress"
	"raftlist/node/rebuild"
)

const recoverWarning = `Recovering makes this node the first of a new cluster. Do it only if most nodes are lost for good.
 - Acknowledged writes that had not reached this node are lost.
 - Writes that it had received but that were never acknowledged take effect.
 - Old nodes and old receipts are turned away. Stop any old node that still runs.
Of several survivors, recover only the one with the highest term, and then the highest log entry.`

type recoverCommand struct {
	Data string `placeholder:"DIR" required:"" help:"Data directory of the survivor, which must be stopped."`
	Copy string `placeholder:"DIR" help:"Where to copy the directory first (default: beside it, as DIR.before-recovery-TIME)."`
	Yes  bool   `env:"-" help:"Go ahead. Without it, only show what the survivor has."`
}

func (c *recoverCommand) Validate() error { return requireData(c.Data) }

func (c *recoverCommand) Run(ctx context.Context) error {
	data, err := filepath.Abs(c.Data)
	if err != nil {
		return err
	}
	meter := progress.Start(ctx, os.Stderr)
	defer meter.Stop()
	survivor, err := rebuild.OpenSurvivor(data, meter.Step)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer func() { _ = survivor.Close() }()
	fmt.Printf("%s\nterm: %d\n", survivor.Summary, survivor.Term)
	if !c.Yes {
		fmt.Println(recoverWarning)
		return errors.New("nothing was recovered; add --yes to go ahead")
	}
	copyPath := cmp.Or(c.Copy, data+".before-recovery-"+time.Now().UTC().Format("20060102-150405"))
	if err := survivor.Recover(copyPath, meter.Step); err != nil {
		return err
	}
	_, err = fmt.Printf("Recovered %s, as the first node of a new cluster. The old directory is copied in %s.\n%s\n", c.Data, copyPath, startRebuilt)
	return err
}
