package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"raftlist/cmd/internal/faults"
	"raftlist/transport/pause"
)

const (
	newerFormatWords = "newer raftlist"
	// temptation is how long a cluster gets to raise its version when it must not.
	temptation = 1500 * time.Millisecond
)

// upgradePlan takes a cluster from the old binary to the new one.
func upgradePlan(random *rand.Rand) []fault {
	step := func(name string, inject func(*strike) error) fault { return fault{name: name, inject: inject} }
	upgradeOne := step("upgrade a node", func(s *strike) error { return s.swapOne(s.upgrade.oldBinary, s.upgrade.newBinary) })
	someKill := func() fault {
		return []fault{
			step("kill leader", kill(theLeader)), step("kill follower", kill(aFollower)),
			step("kill majority", kill(aMajority)), step("kill all", kill(everyNode)),
		}[random.IntN(4)]
	}
	return []fault{
		upgradeOne, someKill(), upgradeOne,
		step("snapshot from new to old", snapshotToOld), someKill(),
		step("put a node back", putBack),
		step("upgrade while the put-back node is down", upgradeWithoutPutBack),
		step("upgrade the last node", upgradeLast),
		step("start the old binary", turnAway),
		step("kill all", kill(everyNode)),
	}
}

// running returns the nodes that start on a binary.
func (s *stage) running(binary string) []node {
	return slices.DeleteFunc(slices.Clone(s.Nodes), func(n node) bool { return n.Binary != binary })
}

func (s *strike) swapOne(from, to string) error {
	return s.swap(s.hit(s.shuffled(s.running(from))[:1]), to)
}

// swap stops a node, in order or not, and starts it on another binary.
func (s *strike) swap(n node, binary string) (err error) {
	how := "SIGTERM"
	if s.random.IntN(2) == 0 {
		how, err = "SIGKILL", s.kill(n)
	} else {
		err = s.terminate(n)
	}
	if err != nil {
		return err
	}
	s.linger()
	s.upgrade.expectOldVersion(s.ctx, s.Nodes)
	n.Binary = binary
	if err := s.start(n); err != nil {
		return err
	}
	var got versions
	err = poll(s.ctx, func() bool {
		got, err = askVersions(s.ctx, n)
		return err == nil || !n.Running()
	})
	if err == nil && n.Running() {
		s.saw("after %s, %s came back supporting version %d", how, n.Name, got.supported)
	}
	return nil
}

// snapshotToOld needs one old node, so that the leader is new while that one is down.
func snapshotToOld(s *strike) error {
	transfer, err := s.catchUp(s.hit(s.running(s.upgrade.oldBinary)))
	if err == nil && transfer.From.Binary == s.upgrade.newBinary {
		s.saw("old %s stored the snapshot at index %d that new %s sent", transfer.To.Name, snapshotIndex(transfer.To), transfer.From.Name)
	}
	return err
}

// putBack starts the old binary on a log and snapshot that the new one wrote.
func putBack(s *strike) error {
	err := s.swapOne(s.upgrade.newBinary, s.upgrade.oldBinary)
	s.upgrade.putBack = s.victims[0]
	return err
}

// upgradeWithoutPutBack leaves only new nodes running, one of which has seen the absent one support the new version.
func upgradeWithoutPutBack(s *strike) error {
	absent := s.upgrade.putBack
	last := without(s.running(s.upgrade.oldBinary), []node{absent})[0]
	s.hit([]node{last, absent})
	if err := s.kill(absent); err != nil {
		return err
	}
	if err := s.swap(last, s.upgrade.newBinary); err != nil {
		return err
	}
	if err := last.WaitReady(s.ctx); err != nil {
		return violation{err}
	}
	pause.For(s.ctx, temptation)
	s.upgrade.expectOldVersion(s.ctx, s.Nodes)
	s.upgrade.expectToUpgrade(s.ctx, last, absent)
	return s.start(absent)
}

func upgradeLast(s *strike) error {
	if err := s.swapOne(s.upgrade.oldBinary, s.upgrade.newBinary); err != nil {
		return err
	}
	// The version may be rising at this very moment.
	return s.bounceLeader()
}

// turnAway starts the old binary on a node of the upgraded cluster, and then the new one on what that left.
func turnAway(s *strike) error {
	victim := s.hit(anyNode(s))
	if err := s.kill(victim); err != nil {
		return err
	}
	victim.Binary = s.upgrade.oldBinary
	if err := s.start(victim); err != nil {
		return err
	}
	if err := s.awaitRefusal(victim, newerFormatWords); err != nil {
		return err
	}
	refusal := victim.Process().LastLine()
	s.linger()
	earlier := len(s.Transfers())
	victim.Binary = s.upgrade.newBinary
	if err := s.start(victim); err != nil {
		return err
	}
	if err := s.settle(s.ctx); err != nil {
		return violation{err}
	}
	if _, sent := s.transferSince(earlier, func(t faults.Transfer) bool { return t.To == victim }); sent {
		return fmt.Errorf("%s was sent a snapshot, which hides what the old binary did to its data", victim.Name)
	}
	s.saw("it was turned away (%s), and came back on its own data", refusal)
	return nil
}
