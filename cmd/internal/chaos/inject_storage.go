package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"raftlist/cmd/internal/chaos/prose"
	"raftlist/cmd/internal/faults"
)

// A node may have stored this many entries that no node has applied yet.
const storedAhead = 8

const damagedWords = "is damaged"

func wipe(choose choice) func(*injection) error {
	return func(in *injection) error {
		victim := in.beginDisabling(choose(in))
		if err := in.kill(victim); err != nil {
			return err
		}
		if err := victim.Wipe(); err != nil {
			return err
		}
		in.noteEvidence("its directory was deleted")
		in.waitOut()
		return in.start(victim)
	}
}

// damage harms a stopped node's file. If the node then refuses to start, it
// follows the advice in the refusal.
func damage(file faults.File, harm func(node, faults.File, *rand.Rand) (string, error)) func(*injection) error {
	return func(in *injection) error {
		victims := anyNode(in)
		if file == faults.Snapshot {
			if err := in.writeUntil(victims[0], func() bool { return snapshotIndex(victims[0]) > 0 }); err != nil {
				return err
			}
		}
		victim := in.begin(victims)
		if err := in.kill(victim); err != nil {
			return err
		}
		what, err := harm(victim, file, in.random)
		if err != nil {
			return err
		}
		if err := in.start(victim); err != nil {
			return err
		}
		if victim.WaitReady(in.ctx) == nil {
			in.noteEvidence("%s; it started, so its digest must match", what)
			return nil
		}
		if err := in.awaitRefusal(victim, damagedWords); err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		in.noteEvidence("%s; it refused to start and rejoined empty", what)
		in.waitOut()
		return in.startEmpty(victim)
	}
}

// awaitRefusal waits for a node to stop with an error that has these words.
func (in *injection) awaitRefusal(n node, words string) error {
	ctx, cancel := in.withLimit(in.ctx, recoveryLimit)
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
	in.exitExpected[process] = true
	return nil
}

func fillDisk(in *injection) error { return in.breakDisk(in.FillDisk, "cannot write") }
func hangDisk(in *injection) error { return in.breakDisk(in.HangDisk, "has hung") }

// breakDisk expects a node to stop and say why, and to be whole again once the disk is.
func (in *injection) breakDisk(harm func(node) error, words string) error {
	victim := in.begin(anyNode(in))
	if err := harm(victim); err != nil {
		return err
	}
	if err := in.awaitRefusal(victim, words); err != nil {
		return err
	}
	in.noteEvidence("it stopped after %s and said %q", prose.Duration(time.Since(in.began)), words)
	in.waitOut()
	if err := in.RepairDisk(victim); err != nil {
		return err
	}
	return in.start(victim)
}

func stallDisk(in *injection) error {
	victim := in.beginDisabling(anyNode(in))
	if err := in.HangDisk(victim); err != nil {
		return err
	}
	reached := in.highestIndex(in.ctx)
	in.waitOut()
	ctx, cancel := context.WithTimeout(in.ctx, time.Second)
	defer cancel()
	if status, err := victim.Status(ctx); err != nil {
		in.noteEvidence("it did not answer")
	} else if status.AppliedIndex <= reached+storedAhead {
		in.noteEvidence("it applied no more entries")
	}
	return in.RepairDisk(victim)
}

func cutPower(choose choice) func(*injection) error {
	return func(in *injection) error {
		in.beginDisabling(choose(in))
		in.expectExit(in.victims...)
		lost, err := in.CutPower(in.victims...)
		if err != nil {
			return err
		}
		in.noteEvidence("the power failed, which undid %s", prose.Counted(lost, "unsynced change"))
		in.waitOut()
		return in.start(in.victims...)
	}
}
