package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"raftlist/cmd/internal/chaos/prose"
	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/respclient"
)

const (
	scrapKey = "raftlist-chaos:scrap"
	// A list of so many pushes fills whole files of the block store, so deleting it leaves some to clean up.
	scrapPushes, scrapJobsPerPush, scrapJobBytes = 10, 250, 4000
	// cleanUpCalls is about how many writes and syncs it takes to drop a file of blocks.
	cleanUpCalls = 4
)

// damageBlock harms a block that a stopped node needs. The node may find that only when it
// reads the block. Until then it must give right replies, and then it must stop.
func damageBlock(harm faults.BlockHarm) func(*injection) error {
	return func(in *injection) error {
		victims := anyNode(in)
		// A node makes the blocks that its snapshot does not name anew, from the log.
		if err := poll(in.ctx, func() bool { return snapshotIndex(victims[0]) >= in.backlog.loadedAt }); err != nil {
			return fmt.Errorf("%s took no snapshot: %w", victims[0].Name, err)
		}
		victim := in.begin(victims)
		if err := in.kill(victim); err != nil {
			return err
		}
		if err := faults.DamageBlock(victim, in.backlog.StillJob(), harm, in.random); err != nil {
			return err
		}
		if err := in.start(victim); err != nil {
			return err
		}
		what, when := fmt.Sprintf("%s a file of %s's blocks", harm, victim.Name), "at its start"
		if victim.WaitReady(in.ctx) == nil {
			when = "when the block was read"
			ctx, cancel := in.withLimit(in.ctx, recoveryLimit)
			defer cancel()
			if complaint := in.backlog.ReadStill(ctx, victim.Addr); complaint != "" {
				return violation{fmt.Errorf("%s, and it gave a wrong reply: %s", what, complaint)}
			}
		}
		if err := in.awaitRefusal(victim, damagedWords); err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		in.noteEvidence("%s; it stopped %s, and rejoined empty", what, when)
		in.waitOut()
		return in.startEmpty(victim)
	}
}

// duringCleanUp injects inner when a node has made a snapshot durable, and has yet to delete all blocks that this freed.
func duringCleanUp(inner fault) fault {
	return fault{"clean-up + " + inner.name, faults.Options{Disks: true, Sealing: true}, func(in *injection) error {
		victim, passing := anyNode(in)[0], in.random.IntN(cleanUpCalls)
		if err := in.makeScrap(victim); err != nil {
			return err
		}
		reached, err := in.HoldCleanUp(victim, passing)
		if err != nil {
			return err
		}
		select {
		case <-reached:
		case <-in.ctx.Done():
			return fmt.Errorf("%s did not clean up after a snapshot: %w", victim.Name, context.Cause(in.ctx))
		}
		var repairErr error
		in.caught, in.meanwhile = victim, func() { repairErr = in.RepairDisk(victim) }
		err = inner.inject(in)
		if in.evidence != "" {
			in.noteEvidence("%s had a new snapshot, and had since made %s to its block store; then %s",
				victim.Name, prose.Counted(passing, "change"), in.evidence)
		}
		return errors.Join(err, repairErr)
	}}
}

func theCleaner(in *injection) []node { return []node{in.caught} }

// makeScrap fills a list and deletes it, which makes a snapshot due.
func (in *injection) makeScrap(through node) error {
	push := append([]string{"RPUSH", scrapKey}, slices.Repeat([]string{strings.Repeat("s", scrapJobBytes)}, scrapJobsPerPush)...)
	for _, command := range append(slices.Repeat([][]string{push}, scrapPushes), []string{"DEL", scrapKey}) {
		// Pushing twice does no harm.
		err := poll(in.ctx, func() bool {
			_, err := respclient.Once(in.ctx, through.Addr, command...)
			return err == nil
		})
		if err != nil {
			return fmt.Errorf("%s took no %s: %w", through.Name, command[0], err)
		}
	}
	return nil
}
