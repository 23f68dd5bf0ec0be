package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"raftlist/cmd/internal/commandline"
	"raftlist/cmd/internal/progress"
	"raftlist/cmd/internal/respclient"
	"raftlist/node/rebuild"
)

// backupSilence is how long a node may send nothing. It may have to catch up first.
const backupSilence = 2 * time.Minute

type backupCommand struct {
	commandline.Cluster `embed:""`
	File                string `arg:"" help:"File to write. An earlier one is replaced only by a complete, checked backup."`
}

func (c *backupCommand) Run(ctx context.Context) error {
	meter := progress.Start(ctx, os.Stderr)
	defer meter.Stop()
	summary, err := c.save(ctx, meter)
	if err != nil {
		return fmt.Errorf("backup to %s: %w", c.File, cmp.Or(context.Cause(ctx), err))
	}
	_, err = fmt.Printf("Saved and checked %s.\n%s\n", c.File, summary)
	return err
}

func (c *backupCommand) save(ctx context.Context, meter *progress.Meter) (summary rebuild.Summary, err error) {
	if info, err := os.Stat(c.File); c.File == "" || c.File == "-" || err == nil && !info.Mode().IsRegular() {
		return summary, errors.New("give the name of a regular file, so that the backup can be read back and checked")
	}
	folder, err := os.Open(filepath.Dir(c.File))
	if err != nil {
		return summary, err
	}
	defer func() { _ = folder.Close() }()
	pending, err := renameio.NewPendingFile(c.File, renameio.WithTempDir(folder.Name()), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return summary, err
	}
	defer func() { _ = pending.Cleanup() }()
	if err := c.download(ctx, io.MultiWriter(pending, meter.Step("receiving"))); err != nil {
		return summary, err
	}
	backup, err := rebuild.Check(pending.File, meter.Step("checking"))
	if err != nil {
		return summary, fmt.Errorf("checking what arrived: %w", err)
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return summary, err
	}
	return backup.Summary, folder.Sync()
}

func (c *backupCommand) download(ctx context.Context, sink io.Writer) error {
	conn, err := c.Dial(ctx)
	if err != nil {
		return err
	}
	hangUp := func() { _ = conn.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	if err := conn.Send("RAFTLIST", "BACKUP"); err != nil {
		return err
	}
	for piece := new(respclient.Reply); ; {
		_ = conn.SetDeadline(time.Now().Add(backupSilence)) // fails only once closed
		if err := conn.ReceiveInto(piece); err != nil {
			return fmt.Errorf("the node did not send all of it: %w", err)
		}
		if piece.Kind != respclient.Bulk {
			return nil
		}
		if _, err := sink.Write(piece.Text); err != nil {
			return err
		}
	}
}
