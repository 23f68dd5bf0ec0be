package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/respclient"
)

const (
	ballastKey   = "raftlist-chaos:ballast"
	ballastBytes = 2 << 20
	// A node may have stored this many entries that no node has applied yet.
	storedAhead = 8
)

func wipe(s *strike) error {
	victim := s.hit(anyNode(s))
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
		if err := victim.Wipe(); err != nil {
			return err
		}
		return s.start(victim)
	}
}

// awaitRefusal waits for a node to stop with an error that has these words.
func (s *strike) awaitRefusal(n node, words string) error {
	process := n.Process()
	select {
	case <-process.Done():
	case <-s.ctx.Done():
		return violation{fmt.Errorf("%s did not stop to say %q; its log ends: %s", n.Name, words, process.LastLine())}
	}
	if state := process.Wait(); state.Success() || !strings.Contains(process.Output(), words) {
		return violation{fmt.Errorf("%s should fail and say %q, but ended (%s) with: %s", n.Name, words, state, process.LastLine())}
	}
	s.bidden[process] = true
	return nil
}

// fallBehind keeps a node down over two snapshots: one may leave enough of the log to catch up from.
func fallBehind(s *strike) error {
	victim := s.hit(anyNode(s))
	if err := s.kill(victim); err != nil {
		return err
	}
	others, missed := s.Except(victim), snapshotIndex(victim)
	for range 2 {
		if err := s.writeUntilSnapshot(others, max(missed, slices.Max(snapshotIndexes(others)))); err != nil {
			return err
		}
	}
	missed = slices.Min(snapshotIndexes(others))
	if err := s.start(victim); err != nil {
		return err
	}
	if err := poll(s.ctx, func() bool { return snapshotIndex(victim) >= missed || !victim.Running() }); err != nil {
		return violation{fmt.Errorf("%s did not get the snapshot at index %d: %w", victim.Name, missed, err)}
	}
	s.saw("it received the snapshot at index %d", snapshotIndex(victim))
	return nil
}

// writeUntilSnapshot overwrites one big value until each node has a snapshot past an index.
func (s *strike) writeUntilSnapshot(nodes []node, past uint64) error {
	ballast := strings.Repeat("x", ballastBytes)
	var last error
	err := poll(s.ctx, func() bool {
		_, last = respclient.Once(s.ctx, nodes[0].Addr, "SET", ballastKey, ballast)
		return slices.Min(snapshotIndexes(nodes)) > past
	})
	if err != nil {
		return fmt.Errorf("no snapshot was taken (the last write got %v): %w", last, err)
	}
	// Damage should fall on the workload's data. Ballast that stays does no other harm.
	_, _ = respclient.Once(s.ctx, nodes[0].Addr, "DEL", ballastKey)
	return nil
}

func snapshotIndexes(nodes []node) (indexes []uint64) {
	for _, n := range nodes {
		indexes = append(indexes, snapshotIndex(n))
	}
	return indexes
}

// snapshotIndex is the index of a node's newest finished snapshot, or 0.
func snapshotIndex(n node) (newest uint64) {
	folders, _ := os.ReadDir(filepath.Join(n.DataDir, "snapshots"))
	for _, folder := range folders {
		var term, index uint64
		if _, err := fmt.Sscanf(folder.Name(), "%d-%d-", &term, &index); err == nil && filepath.Ext(folder.Name()) != ".tmp" {
			newest = max(newest, index)
		}
	}
	return newest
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
	victim := s.hit(anyNode(s))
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

func cutPower(s *strike) error {
	s.hit(everyNode(s))
	s.expectExit(s.Nodes...)
	lost, err := s.CutPower(s.Nodes...)
	if err != nil {
		return err
	}
	s.saw("unsynced writes undone: %d", lost)
	s.linger()
	return s.start(s.Nodes...)
}
