package chaos

import (
	"errors"
	"os"
	"time"
)

const (
	earlierCopyWords = "earlier copy"
	// forgottenWrites go through the victim after the copy, whatever the workload does.
	forgottenWrites = 20
)

// rollBack restarts a node on an earlier copy of its directory, as when a virtual
// machine is put back. The node must stop, and then rejoins empty.
func rollBack(takeCopy func(s *strike, victim node, to string) error) func(*strike) error {
	return func(s *strike) error {
		victim := s.hit(anyNode(s))
		earlier := victim.DataDir + ".earlier"
		if err := takeCopy(s, victim, earlier); err != nil {
			return err
		}
		if err := s.settle(s.ctx); err != nil {
			return violation{err}
		}
		for written := 0; written < forgottenWrites && s.ctx.Err() == nil; {
			if write(s.ctx, victim) == nil {
				written++
			}
		}
		s.linger()
		if err := s.kill(victim); err != nil {
			return err
		}
		if err := errors.Join(victim.Wipe(), os.Rename(earlier, victim.DataDir), s.start(victim)); err != nil {
			return err
		}
		started := time.Now()
		if err := s.awaitRefusal(victim, earlierCopyWords); err != nil {
			return err
		}
		s.saw("it stopped after %v on the earlier copy, and rejoined empty", time.Since(started).Round(time.Millisecond))
		return s.startEmpty(victim)
	}
}

func copyStopped(s *strike, victim node, to string) error {
	if err := s.kill(victim); err != nil {
		return err
	}
	return errors.Join(os.CopyFS(to, os.DirFS(victim.DataDir)), s.start(victim))
}

func copyFrozen(s *strike, victim node, to string) error {
	if err := victim.Freeze(); err != nil {
		return err
	}
	// The signal takes a moment, and a copy of changing files would be damaged instead of old.
	if err := poll(s.ctx, func() bool { return !answers(s.ctx, victim) }); err != nil {
		return err
	}
	return errors.Join(os.CopyFS(to, os.DirFS(victim.DataDir)), victim.Thaw())
}
