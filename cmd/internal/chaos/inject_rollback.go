package chaos

import (
	"errors"
	"os"
	"time"

	"raftlist/cmd/internal/chaos/prose"
)

const (
	earlierCopyWords = "earlier copy"
	// forgottenWrites go through the victim after the copy, whatever the workload does.
	forgottenWrites = 20
)

// rollBack restarts a node on an earlier copy of its directory, as when a virtual
// machine is put back. The node must stop, and then rejoins empty.
func rollBack(takeCopy func(in *injection, victim node, to string) error) func(*injection) error {
	return func(in *injection) error {
		victim := in.begin(anyNode(in))
		earlier := victim.DataDir + ".earlier"
		if err := takeCopy(in, victim, earlier); err != nil {
			return err
		}
		if err := in.settle(in.ctx); err != nil {
			return violation{err}
		}
		for written := 0; written < forgottenWrites && in.ctx.Err() == nil; {
			if write(in.ctx, victim) == nil {
				written++
			}
		}
		in.waitOut()
		if err := in.kill(victim); err != nil {
			return err
		}
		if err := errors.Join(victim.Wipe(), os.Rename(earlier, victim.DataDir), in.start(victim)); err != nil {
			return err
		}
		started := time.Now()
		if err := in.awaitRefusal(victim, earlierCopyWords); err != nil {
			return err
		}
		in.noteEvidence("it stopped after %s on the earlier copy, and rejoined empty", prose.Duration(time.Since(started)))
		return in.startEmpty(victim)
	}
}

func copyStopped(in *injection, victim node, to string) error {
	if err := in.kill(victim); err != nil {
		return err
	}
	return errors.Join(os.CopyFS(to, os.DirFS(victim.DataDir)), in.start(victim))
}

func copyFrozen(in *injection, victim node, to string) error {
	if err := victim.Freeze(); err != nil {
		return err
	}
	// The signal takes a moment, and a copy of changing files would be damaged instead of old.
	if err := poll(in.ctx, func() bool { return !answers(in.ctx, victim) }); err != nil {
		return err
	}
	return errors.Join(os.CopyFS(to, os.DirFS(victim.DataDir)), victim.Thaw())
}
