package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"raftlist/cmd/internal/faults"
	"raftlist/transport/pause"
)

// during injects inner while outer lasts. The outer fault must call waitOut, and
// the inner one must do without a majority, since the two together may cost it.
func during(outer, inner fault) fault {
	needs := faults.Options{Disks: outer.needs.Disks || inner.needs.Disks, Clocks: outer.needs.Clocks || inner.needs.Clocks}
	return fault{outer.name + " + " + inner.name, needs, func(in *injection) error {
		second := *in
		var secondErr error
		in.hold = between(in.random, shortestBrief, longestBrief)
		in.meanwhile = func() {
			second.disabled = in.disabled
			secondErr = inner.inject(&second)
			pause.For(in.ctx, between(in.random, 0, longestBrief))
		}
		err := errors.Join(outer.inject(in), secondErr)
		if in.evidence != "" && second.evidence != "" {
			in.noteEvidence("%s; meanwhile, for %s, %s", in.evidence, strings.Join(names(second.victims), " and "), second.evidence)
		} else {
			in.evidence = ""
		}
		in.victims = slices.Concat(in.victims, without(second.victims, in.victims))
		return err
	}}
}

// pairs returns each inner fault during each outer one.
func pairs(outers, inners []fault) (paired []fault) {
	for _, outer := range outers {
		for _, inner := range inners {
			paired = append(paired, during(outer, inner))
		}
	}
	return paired
}

// A second fault chooses among the nodes whose process or disk the first has not taken.
func everyFreeNode(in *injection) []node { return in.Except(in.disabled...) }
func aFreeNode(in *injection) []node     { return in.shuffled(everyFreeNode(in))[:1] }

// Faults during an install choose between its two ends.
func theReceiver(in *injection) []node { return []node{in.transfer.To} }
func theSender(in *injection) []node   { return []node{in.transfer.From} }

// duringInstall injects inner while a node, behind or wiped, takes the leader's snapshot:
// with a part of it on the way, or just as it has stored the whole.
func duringInstall(inner fault) fault {
	return fault{"install + " + inner.name, inner.needs, func(in *injection) error {
		victim := in.begin(anyNode(in))
		empty, midway := in.random.IntN(2) == 0, in.random.IntN(2) == 0
		if err := in.killOnceCaughtUp(victim); err != nil {
			return err
		}
		// The victim may yet take a snapshot of its own, but not of anything much later.
		reached := in.highestIndex(in.ctx) + storedAhead
		if err := in.writeBeyondReach(victim, empty); err != nil {
			return err
		}
		second, earlier := *in, len(in.Transfers())
		release := in.HoldTransfers()
		defer release()
		if err := in.start(victim); err != nil {
			return err
		}
		err := poll(in.ctx, func() (held bool) {
			second.transfer, held = in.transferSince(earlier, func(t faults.Transfer) bool { return t.To == victim && t.Held })
			return held
		})
		if err != nil {
			return fmt.Errorf("no snapshot was sent to %s: %w", victim.Name, err)
		}
		moment := "had a part of"
		if !midway {
			release()
			moment = "had just stored"
			if err := pollEvery(in.ctx, fastPollInterval, func() bool { return snapshotIndex(victim) > reached }); err != nil {
				return violation{fmt.Errorf("%s did not store the snapshot: %w", victim.Name, err)}
			}
		}
		second.meanwhile = release
		err = inner.inject(&second)
		if second.evidence != "" {
			in.noteEvidence("%s %s %s's snapshot; then, for %s, %s", victim.Name, moment, second.transfer.From.Name,
				strings.Join(names(second.victims), " and "), second.evidence)
		}
		in.victims = slices.Concat(in.victims, without(second.victims, in.victims))
		return err
	}}
}

func without(nodes, others []node) []node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n node) bool { return slices.Contains(others, n) })
}
