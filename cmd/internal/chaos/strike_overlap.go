package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"raftlist/cmd/internal/faults"
	"raftlist/transport/pause"
)

// during strikes with inner while outer lasts. The outer fault must linger, and
// the inner one must do without a majority, since the two together may cost it.
func during(outer, inner fault) fault {
	needs := faults.Options{Disks: outer.needs.Disks || inner.needs.Disks, Clocks: outer.needs.Clocks || inner.needs.Clocks}
	return fault{outer.name + " + " + inner.name, needs, func(s *strike) error {
		second := *s
		var secondErr error
		s.hold = between(s.random, shortestBrief, longestBrief)
		s.meanwhile = func() {
			second.held = s.held
			secondErr = inner.inject(&second)
			pause.For(s.ctx, between(s.random, 0, longestBrief))
		}
		err := errors.Join(outer.inject(s), secondErr)
		if s.evidence != "" && second.evidence != "" {
			s.saw("%s; meanwhile, for %s, %s", s.evidence, strings.Join(names(second.victims), " and "), second.evidence)
		} else {
			s.evidence = ""
		}
		s.victims = slices.Concat(s.victims, without(second.victims, s.victims))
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
func everyFreeNode(s *strike) []node { return s.Except(s.held...) }
func aFreeNode(s *strike) []node     { return s.shuffled(everyFreeNode(s))[:1] }

// Faults during an install choose between its two ends.
func theReceiver(s *strike) []node { return []node{s.transfer.To} }
func theSender(s *strike) []node   { return []node{s.transfer.From} }

// duringInstall strikes while a node, behind or wiped, takes the leader's snapshot:
// with a part of it on the way, or just as it has stored the whole.
func duringInstall(inner fault) fault {
	return fault{"install + " + inner.name, inner.needs, func(s *strike) error {
		victim := s.hit(anyNode(s))
		empty, midway := s.random.IntN(2) == 0, s.random.IntN(2) == 0
		if err := s.kill(victim); err != nil {
			return err
		}
		if err := s.outrun(victim, empty); err != nil {
			return err
		}
		second, had, earlier := *s, snapshotIndex(victim), len(s.Transfers())
		release := s.HoldTransfers()
		defer release()
		if err := s.start(victim); err != nil {
			return err
		}
		err := poll(s.ctx, func() (held bool) {
			second.transfer, held = s.transferSince(earlier, func(t faults.Transfer) bool { return t.To == victim && t.Held })
			return held
		})
		if err != nil {
			return fmt.Errorf("no snapshot was sent to %s: %w", victim.Name, err)
		}
		moment := "had a part of"
		if !midway {
			release()
			moment = "had just stored"
			if err := pollEvery(s.ctx, keenPollInterval, func() bool { return snapshotIndex(victim) > had }); err != nil {
				return violation{fmt.Errorf("%s did not store the snapshot: %w", victim.Name, err)}
			}
		}
		second.meanwhile = release
		err = inner.inject(&second)
		if second.evidence != "" {
			s.saw("%s %s %s's snapshot; then, for %s, %s", victim.Name, moment, second.transfer.From.Name,
				strings.Join(names(second.victims), " and "), second.evidence)
		}
		s.victims = slices.Concat(s.victims, without(second.victims, s.victims))
		return err
	}}
}

func without(nodes, others []node) []node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n node) bool { return slices.Contains(others, n) })
}
