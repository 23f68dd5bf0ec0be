package chaos

import (
	"fmt"
	"slices"
	"strings"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/respclient"
)

const (
	fillerKey = "raftlist-chaos:filler"
	// Every forced snapshot holds the filler, which makes it long enough to be held midway.
	fillerBytes = 2 * faults.HeldAfterBytes

	// What a node logs.
	snapshotWords   = `msg="took a snapshot`
	shorteningWords = snapshotWords + " and shortened the log"
)

func fallBehind(in *injection) error {
	transfer, err := in.catchUp(in.begin(anyNode(in)))
	if err == nil {
		in.noteEvidence("it caught up from a snapshot that %s sent", transfer.From.Name)
	}
	return err
}

// catchUp keeps a node down until only a snapshot can help it, and waits until it has stored one.
func (in *injection) catchUp(victim node) (transfer faults.Transfer, err error) {
	if err := in.killOnceCaughtUp(victim); err != nil {
		return transfer, err
	}
	if err := in.writeBeyondReach(victim, false); err != nil {
		return transfer, err
	}
	missed, earlier := slices.Min(snapshotIndexes(in.Except(victim))), len(in.Transfers())
	if err := in.start(victim); err != nil {
		return transfer, err
	}
	if err := poll(in.ctx, func() bool { return snapshotIndex(victim) >= missed || !victim.Running() }); err != nil || !victim.Running() {
		return transfer, violation{fmt.Errorf("%s did not get the snapshot at index %d; its log ends: %s", victim.Name, missed, victim.Process().LastLine())}
	}
	transfer, sent := in.transferSince(earlier, func(t faults.Transfer) bool { return t.To == victim })
	if !sent {
		return transfer, fmt.Errorf("%s caught up from the log", victim.Name)
	}
	return transfer, nil
}

// killOnceCaughtUp waits because a leader keeps its log, for a while, for a node that was still catching up from the last fault.
func (in *injection) killOnceCaughtUp(victim node) error {
	wanted := in.highestIndex(in.ctx)
	err := poll(in.ctx, func() bool {
		status, err := victim.Status(in.ctx)
		return err == nil && status.AppliedIndex >= wanted
	})
	if err != nil {
		return violation{fmt.Errorf("%s did not reach entry %d: %w", victim.Name, wanted, err)}
	}
	return in.kill(victim)
}

// writeBeyondReach writes until the others' logs no longer reach back to a stopped node, which it may empty first.
func (in *injection) writeBeyondReach(victim node, empty bool) error {
	// One snapshot may leave enough of the log to catch up from.
	others, rounds := in.Except(victim), 2
	if empty {
		if err := victim.Wipe(); err != nil {
			return err
		}
		rounds = 1
	}
	before := shortenings(others)
	defer in.renewLimit()
	return in.writeUntil(others[0], func() bool {
		for i, now := range shortenings(others) {
			if now < before[i]+rounds {
				return false
			}
		}
		return true
	})
}

// shortenings counts how often each node has shortened its log. A snapshot that only frees blocks does not.
func shortenings(nodes []node) (counts []int) {
	for _, n := range nodes {
		counts = append(counts, strings.Count(n.Process().Output(), shorteningWords))
	}
	return counts
}

// writeUntil overwrites one big value until the snapshots that this forces have had their effect.
func (in *injection) writeUntil(through node, done func() bool) error {
	filler := strings.Repeat("x", fillerBytes)
	var last error
	err := poll(in.ctx, func() bool {
		_, last = respclient.Once(in.ctx, through.Addr, "SET", fillerKey, filler)
		return done()
	})
	if err != nil {
		return fmt.Errorf("no snapshot was taken (the last write got %v): %w", last, err)
	}
	// Damage should fall on the workload's data. Filler that stays does no other harm.
	_, _ = respclient.Once(in.ctx, through.Addr, "DEL", fillerKey)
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
	finished, _ := n.Snapshots()
	for _, name := range finished {
		var term, index uint64
		if _, err := fmt.Sscanf(name, "%d-%d-", &term, &index); err == nil {
			newest = max(newest, index)
		}
	}
	return newest
}
