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
	// wrongRiseWait is how long a cluster gets to raise its version when it must not.
	wrongRiseWait = 1500 * time.Millisecond
)

// upgradePlan takes a cluster from the old binary to the new one.
func upgradePlan(random *rand.Rand) []fault {
	step := func(name string, inject func(*injection) error) fault { return fault{name: name, inject: inject} }
	upgradeOne := step("upgrade a node", func(s *injection) error { return s.swapOne(s.upgrade.oldBinary, s.upgrade.newBinary) })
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
func (s *trackedCluster) running(binary string) []node {
	return slices.DeleteFunc(slices.Clone(s.Nodes), func(n node) bool { return n.Binary != binary })
}

func (in *injection) swapOne(from, to string) error {
	return in.swap(in.begin(in.shuffled(in.running(from))[:1]), to)
}

// swap stops a node, in order or not, and starts it on another binary.
func (in *injection) swap(n node, binary string) (err error) {
	how := "SIGTERM"
	if in.random.IntN(2) == 0 {
		how, err = "SIGKILL", in.kill(n)
	} else {
		err = in.terminate(n)
	}
	if err != nil {
		return err
	}
	in.waitOut()
	in.upgrade.expectOldVersion(in.ctx, in.Nodes)
	n.Binary = binary
	if err := in.start(n); err != nil {
		return err
	}
	var got versions
	err = poll(in.ctx, func() bool {
		got, err = askVersions(in.ctx, n)
		return err == nil || !n.Running()
	})
	if err == nil && n.Running() {
		in.noteEvidence("after %s, %s came back supporting version %d", how, n.Name, got.supported)
	}
	return nil
}

// snapshotToOld needs one old node, so that the leader is new while that one is down.
func snapshotToOld(in *injection) error {
	transfer, err := in.catchUp(in.begin(in.running(in.upgrade.oldBinary)))
	if err == nil && transfer.From.Binary == in.upgrade.newBinary {
		in.noteEvidence("old %s stored a snapshot that new %s sent", transfer.To.Name, transfer.From.Name)
	}
	return err
}

// putBack starts the old binary on a log and snapshot that the new one wrote.
func putBack(in *injection) error {
	err := in.swapOne(in.upgrade.newBinary, in.upgrade.oldBinary)
	in.upgrade.putBack = in.victims[0]
	return err
}

// upgradeWithoutPutBack leaves only new nodes running, one of which has seen the absent one support the new version.
func upgradeWithoutPutBack(in *injection) error {
	absent := in.upgrade.putBack
	last := without(in.running(in.upgrade.oldBinary), []node{absent})[0]
	in.begin([]node{last, absent})
	if err := in.kill(absent); err != nil {
		return err
	}
	if err := in.swap(last, in.upgrade.newBinary); err != nil {
		return err
	}
	if err := last.WaitReady(in.ctx); err != nil {
		return violation{err}
	}
	pause.For(in.ctx, wrongRiseWait)
	in.upgrade.expectOldVersion(in.ctx, in.Nodes)
	in.upgrade.expectToUpgrade(in.ctx, last, absent)
	return in.start(absent)
}

func upgradeLast(in *injection) error {
	if err := in.swapOne(in.upgrade.oldBinary, in.upgrade.newBinary); err != nil {
		return err
	}
	// The version may be rising at this very moment.
	return in.restartLeader()
}

// turnAway starts the old binary on a node of the upgraded cluster, and then the new one on what that left.
func turnAway(in *injection) error {
	victim := in.begin(anyNode(in))
	if err := in.kill(victim); err != nil {
		return err
	}
	victim.Binary = in.upgrade.oldBinary
	if err := in.start(victim); err != nil {
		return err
	}
	if err := in.awaitRefusal(victim, newerFormatWords); err != nil {
		return err
	}
	refusal := victim.Process().LastLine()
	in.waitOut()
	earlier := len(in.Transfers())
	victim.Binary = in.upgrade.newBinary
	if err := in.start(victim); err != nil {
		return err
	}
	if err := in.settle(in.ctx); err != nil {
		return violation{err}
	}
	if _, sent := in.transferSince(earlier, func(t faults.Transfer) bool { return t.To == victim }); sent {
		return fmt.Errorf("%s was sent a snapshot, which hides what the old binary did to its data", victim.Name)
	}
	in.noteEvidence("it was turned away (%s), and came back on its own data", refusal)
	return nil
}
