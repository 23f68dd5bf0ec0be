package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"raftlist/cmd/internal/faults"
)

// A node may have stored this many entries that no node has applied yet.
const storedAhead = 8

func wipe(choose choice) func(*strike) error {
	return func(s *strike) error {
		victim := s.seize(choose(s))
		if err := s.kill(victim); err != nil {
			return err
		}
		if err := victim.Wipe(); err != nil {
			return err
		}
		s.saw("its directory was deleted")
		s.linger()
		return s.start(victim)
	}
}

// damage harms a stopped node's file. If the node then refuses to start, it
// follows the advice in the refusal.
func damage(file faults.File, harm func(node, faults.File, *rand.Rand) (string, error)) func(*strike) error {
	return func(s *strike) error {
		victims := anyNode(s)
		if file == faults.Snapshot {
			if err := s.writeUntilSnapshot(victims, 0); err != nil {
				return err
			}
		}
		victim := s.hit(victims)
		if err := s.kill(victim); err != nil {
			return err
		}
		what, err := harm(victim, file, s.random)
		if err != nil {
			return err
		}
		if err := s.start(victim); err != nil {
			return err
		}
		if victim.WaitReady(s.ctx) == nil {
			s.saw("%s; it started, so its digest must match", what)
			return nil
		}
		if err := s.awaitRefusal(victim, "is damaged"); err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		s.saw("%s; it refused to start and rejoined empty", what)
		s.linger()
		return s.startEmpty(victim)
	}
}

// awaitRefusal waits for a node to stop with an error that has these words.
func (s *strike) awaitRefusal(n node, words string) error {
	ctx, cancel := s.withLimit(s.ctx, recoveryLimit)
	defer cancel()
	process := n.Process()
	select {
	case <-process.Done():
	case <-ctx.Done():
		return violation{fmt.Errorf("%s did not stop to say %q; its log ends: %s", n.Name, words, process.LastLine())}
	}
	if state := process.Wait(); state.Success() || !strings.Contains(process.Output(), words) {
		return violation{fmt.Errorf("%s should fail and say %q, but ended (%s) with: %s", n.Name, words, state, process.LastLine())}
	}
	s.bidden[process] = true
	return nil
}

func fillDisk(s *strike) error { return s.breakDisk(s.FillDisk, "cannot write") }
func hangDisk(s *strike) error { return s.breakDisk(s.HangDisk, "has hung") }

// breakDisk expects a node to stop and say why, and to be whole again once the disk is.
func (s *strike) breakDisk(harm func(node) error, words string) error {
	victim := s.hit(anyNode(s))
	if err := harm(victim); err != nil {
		return err
	}
	if err := s.awaitRefusal(victim, words); err != nil {
		return err
	}
	s.saw("it stopped after %v and said %q", time.Since(s.began).Round(time.Millisecond), words)
	s.linger()
	if err := s.RepairDisk(victim); err != nil {
		return err
	}
	return s.start(victim)
}

func stallDisk(s *strike) error {
	victim := s.seize(anyNode(s))
	if err := s.HangDisk(victim); err != nil {
		return err
	}
	var reached uint64
	for _, status := range s.Statuses(s.ctx) {
		reached = max(reached, status.AppliedIndex)
	}
	s.linger()
	ctx, cancel := context.WithTimeout(s.ctx, time.Second)
	defer cancel()
	if status, err := victim.Status(ctx); err != nil {
		s.saw("it did not answer")
	} else if status.AppliedIndex <= reached+storedAhead {
		s.saw("it stood still at index %d", status.AppliedIndex)
	}
	return s.RepairDisk(victim)
}

func cutPower(choose choice) func(*strike) error {
	return func(s *strike) error {
		s.seize(choose(s))
		s.expectExit(s.victims...)
		lost, err := s.CutPower(s.victims...)
		if err != nil {
			return err
		}
		s.saw("unsynced writes undone: %d", lost)
		s.linger()
		return s.start(s.victims...)
	}
}
