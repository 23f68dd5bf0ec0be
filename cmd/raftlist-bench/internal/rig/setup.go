package rig

import (
	"context"
	"errors"
	"time"

	"raftlist/cmd/internal/localcluster"
)

// Setup is what the tool starts, and where.
type Setup struct {
	Binary string `placeholder:"FILE" help:"The raftlist binary (default: the one next to this tool, or built from the checkout)."`
	Dir    string `placeholder:"DIR" help:"Where to make the servers' temporary folder; choose the disk to measure (default: the system's)."`

	Conditions Conditions `kong:"-"`
}

// Conditions are how servers differ from three plain processes on loopback.
type Conditions struct {
	Distance time.Duration // added between nodes, each way
	SlowSync time.Duration // added to each sync, also those of other servers
	OneNode  bool
}

// Prepare makes a temporary folder, and finds the binary or builds it there.
func (s Setup) Prepare(ctx context.Context) (dir, binary string, remove func(), err error) {
	if dir, remove, err = localcluster.TempDir(s.Dir, "raftlist-bench-"); err != nil {
		return "", "", nil, err
	}
	if binary, err = localcluster.Locate(ctx, s.Binary, dir); err != nil {
		remove()
	}
	return dir, binary, remove, err
}

// EachRow measures rows with one binary, which it may have to build. One that fails does not stop the others.
func EachRow[Row any](ctx context.Context, s Setup, rows []Row, measure func(Row, Setup) error) (failures error) {
	_, binary, remove, err := s.Prepare(ctx)
	if err != nil {
		return err
	}
	defer remove()
	for _, row := range rows {
		if failures = errors.Join(failures, measure(row, Setup{Binary: binary, Dir: s.Dir})); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return failures
}
