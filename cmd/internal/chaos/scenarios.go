// Package chaos runs a workload on a real local cluster while a seeded schedule
// of faults is injected, and judges the result.
package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"raftlist/cmd/internal/chaos/workload"
	"raftlist/cmd/internal/faults"
)

// Scenario is a workload and the faults that its schedule draws from.
type Scenario struct {
	Name    string
	Summary string
	// Upgrades says that the cluster starts on Runner.From.
	Upgrades bool

	workload func() workload.Workload
	faults   []fault
	// plan, if set, takes the place of faults, and of the duration in deciding how many come.
	plan func(*rand.Rand) []fault
	// harmless says that its faults must cause no failed call and no election.
	harmless bool
	sealing  sealing
}

// A fault does its harm, lets it last, undoes it, and notes what showed that it was real.
type fault struct {
	name   string
	needs  faults.Options // Sealing stands for a backlog in blocks, whichever policy seals it
	inject func(*injection) error
}

// Scenarios returns every scenario. The first is the default.
func Scenarios() []Scenario {
	var (
		plain  faults.Options
		disks  = faults.Options{Disks: true}
		clocks = faults.Options{Clocks: true}
		blocks = faults.Options{Sealing: true}

		killLeader    = fault{"kill leader", plain, kill(theLeader)}
		killFollower  = fault{"kill follower", plain, kill(aFollower)}
		killMajority  = fault{"kill majority", plain, kill(aMajority)}
		killAll       = fault{"kill all", plain, kill(everyNode)}
		freezeLeader  = fault{"freeze leader", plain, freeze(theLeader)}
		freezeAny     = fault{"freeze follower", plain, freeze(aFollower)}
		rolling       = fault{"rolling restart", plain, rollingRestart}
		isolateLeader = fault{"isolate leader", plain, partition(theLeader)}
		isolateAny    = fault{"isolate follower", plain, partition(aFollower)}
		isolateAll    = fault{"isolate all", plain, partition(everyNode)}
		mute          = fault{"cannot send", plain, oneWay(outgoing)}
		deaf          = fault{"cannot receive", plain, oneWay(incoming)}
		bridged       = fault{"bridge", plain, bridge}
		slow          = fault{"delay", plain, delay}
		drop          = fault{"drop answers", plain, dropAnswers}
		dropAndKill   = fault{"drop answers, kill leader", plain, dropAnswersAndKill}
		flap          = fault{"flapping links", plain, flapLinks}
		wiped         = fault{"wipe", plain, wipe(anyNode)}
		flipLog       = fault{"damage log", plain, damage(faults.Log, faults.FlipBit)}
		cutLog        = fault{"shorten log", plain, damage(faults.Log, faults.CutShort)}
		flipSnapshot  = fault{"damage snapshot", plain, damage(faults.Snapshot, faults.FlipBit)}
		cutSnapshot   = fault{"shorten snapshot", plain, damage(faults.Snapshot, faults.CutShort)}
		behind        = fault{"fall behind", plain, fallBehind}
		full          = fault{"full disk", disks, fillDisk}
		stall         = fault{"stalled disk", disks, stallDisk}
		hang          = fault{"hung disk", disks, hangDisk}
		power         = fault{"power cut", disks, cutPower(everyNode)}
		step          = fault{"step clocks", clocks, stepClocks}
		flipBlock     = fault{"damage block", blocks, damageBlock(faults.FlipInBlock)}
		cutBlock      = fault{"shorten block file", blocks, damageBlock(faults.CutBlock)}
		loseBlock     = fault{"delete block file", blocks, damageBlock(faults.DeleteBlock)}
	)
	cleanUps := []fault{
		duringCleanUp(fault{"kill", plain, kill(theCleaner)}),
		duringCleanUp(fault{"power cut", disks, cutPower(theCleaner)}),
		duringCleanUp(fault{"power cut of all", disks, cutPower(everyNode)}),
	}
	installs := []fault{
		duringInstall(fault{"kill receiver", plain, kill(theReceiver)}),
		duringInstall(fault{"kill sender", plain, kill(theSender)}),
		duringInstall(fault{"freeze sender", plain, freeze(theSender)}),
		duringInstall(fault{"isolate receiver", plain, partition(theReceiver)}),
		duringInstall(fault{"receiver's power cut", disks, cutPower(theReceiver)}),
		duringInstall(power),
	}
	mixed, consumers := under(workload.Mixed), under(workload.Consumers)
	single := []Scenario{
		mixed("kill-leader", "kill -9 of the leader", killLeader),
		mixed("kill-follower", "kill -9 of a follower", killFollower),
		mixed("kill-majority", "kill -9 of two nodes at once", killMajority),
		mixed("kill-all", "kill -9 of every node at once", killAll),
		mixed("freeze", "a node is frozen with SIGSTOP, then thawed", freezeLeader, freezeAny),
		mixed("rolling-restart", "each node in turn gets SIGTERM and is started again", rolling),
		mixed("partition", "the leader, a follower or every node is cut off", isolateLeader, isolateAny, isolateAll),
		mixed("one-way", "a node can send but not receive, or the reverse", mute, deaf),
		mixed("bridge", "the leader and a follower both reach the third node, but not each other", bridged),
		mixed("delay", "all traffic between nodes is late, by varying amounts", slow),
		mixed("dropped-answers", "the leader's answers to forwarded commands are lost; sometimes it then dies", drop, dropAndKill),
		mixed("flapping-links", "forwarding links keep losing answers and resetting, so followers resend", flap),
		mixed("wipe", "a node's data directory is deleted, and it rejoins empty", wiped),
		mixed("damaged-log", "a bit flips in a node's log", flipLog),
		mixed("short-log", "a node's log loses its end", cutLog),
		mixed("damaged-snapshot", "a bit flips in a node's snapshot", flipSnapshot),
		mixed("short-snapshot", "a node's snapshot loses its end", cutSnapshot),
		mixed("damaged-block", "a bit flips in a file of a node's blocks, or the file loses its end", flipBlock, cutBlock),
		mixed("missing-block", "a file of a node's blocks is deleted", loseBlock),
		mixed("catch-up", "a node misses so much that it must catch up by snapshot, under load", behind),
		mixed("full-disk", "a node's disk fills up (Linux)", full),
		mixed("stalled-disk", "a node's disk stops for a moment (Linux)", stall),
		mixed("power-cut", "all nodes die at once and lose their unsynced writes (Linux)", power),
		mixed("clock", "the nodes' wall clocks jump by up to a day, either way", step),
	}
	var every []fault
	for _, scenario := range single {
		every = append(every, scenario.faults...)
	}
	// Never two faults that lose data, which the guarantees exclude. Nor two of
	// the network, since healing one heals all.
	var (
		killOne   = fault{"kill", plain, kill(aFreeNode)}
		freezeOne = fault{"freeze", plain, freeze(aFreeNode)}
		wipeOne   = fault{"wipe", plain, wipe(aFreeNode)}
		cutOne    = fault{"isolate", plain, partition(aFreeNode)}
		powerRest = fault{"power cut", disks, cutPower(everyFreeNode)}
	)
	overlapping := slices.Concat(
		pairs([]fault{isolateLeader, isolateAny, mute, deaf, bridged, slow, drop}, []fault{killOne, freezeOne, wipeOne, powerRest}),
		pairs([]fault{killLeader, killFollower, freezeLeader, freezeAny, stall}, []fault{killOne, freezeOne, wipeOne, cutOne, powerRest}),
		pairs([]fault{wiped}, []fault{killOne, freezeOne, cutOne, powerRest}))
	return slices.Concat([]Scenario{mixed("mix", "faults of many kinds, one after another, for as long as the run lasts", every...)}, single, []Scenario{
		// One fault of this kind takes as long as a whole mix.
		mixed("hung-disk", "a node's disk stops until the node gives up, after 10 seconds (Linux)", hang),
		mixed("membership", "members are removed and added, while leaders are killed",
			fault{"remove leader", plain, removeAndReadd(theLeader, false)},
			fault{"remove follower", plain, removeAndReadd(aFollower, false)},
			fault{"remove dead node", plain, removeAndReadd(anyNode, true)},
			fault{"grow and shrink", plain, growAndShrink}),
		mixed("rollback", "a node is started on an earlier copy of its directory",
			fault{"roll back to a stop", plain, rollBack(copyStopped)},
			fault{"roll back to a freeze", plain, rollBack(copyFrozen)}),
		mixed("overlap", "two faults at once, such as a kill during a partition or a wipe during a freeze", overlapping...),
		{Name: "interrupted-install", Summary: "a kill, a freeze, a partition or a power cut while a node installs a snapshot", workload: workload.Mixed,
			sealing: sealsEagerly, plan: someOf(2, installs...)},
		{Name: "interrupted-clean-up", Summary: "a kill or a power cut between a snapshot and the deletion of the blocks that it frees (Linux)", workload: workload.Mixed,
			sealing: sealsEagerly, plan: someOf(2, cleanUps...)},
		{Name: "backlog", Summary: "a backlog that the server seals by itself meets an interrupted clean-up, an interrupted install and damage", workload: workload.Mixed,
			sealing: sealsByDefault, plan: oneOfEach(cleanUps, installs, []fault{flipBlock, cutBlock, loseBlock})},
		{Name: "slow-command", Summary: "a transaction and a script each keep the nodes busy for over 2 seconds", workload: workload.MixedWithinLimits,
			harmless: true, plan: someOf(2,
				fault{"slow transaction", plain, keepBusy(slowTransaction)},
				fault{"slow script", plain, keepBusy(slowScript)})},
		{Name: "upgrade", Summary: "the cluster goes from the binary in --from to the new one, a node at a time, with kills", workload: workload.Mixed,
			Upgrades: true, plan: upgradePlan},
		consumers("consumer-loss", "workers die between taking a job and finishing it"),
		consumers("consumer-and-node-loss", "workers die while nodes die, freeze or are cut off", killLeader, killFollower, killMajority, freezeLeader, isolateLeader),
	})
}

// under returns a maker of scenarios with one workload.
func under(load func() workload.Workload) func(name, summary string, faults ...fault) Scenario {
	return func(name, summary string, faults ...fault) Scenario {
		return Scenario{Name: name, Summary: summary, workload: load, faults: faults, sealing: sealsEagerly}
	}
}

// someOf plans a fixed number of faults, for those that take long whatever time the schedule gives them.
func someOf(count int, faults ...fault) func(*rand.Rand) []fault {
	return func(random *rand.Rand) (planned []fault) {
		for _, i := range random.Perm(len(faults))[:count] {
			planned = append(planned, faults[i])
		}
		return planned
	}
}

// oneOfEach plans a fault of each kind, in order.
func oneOfEach(kinds ...[]fault) func(*rand.Rand) []fault {
	return func(random *rand.Rand) (planned []fault) {
		for _, kind := range kinds {
			planned = append(planned, kind[random.IntN(len(kind))])
		}
		return planned
	}
}

// Find returns the scenarios with these names. "all" stands for every one, and
// no name for the mix. An upgrade is among them only if there is an old binary.
func Find(names []string, haveOldBinary bool) ([]Scenario, error) {
	all := Scenarios()
	if len(names) == 0 {
		return all[:1], nil
	}
	impossible := func(s Scenario) bool { return s.Upgrades && !haveOldBinary }
	var found []Scenario
	for _, typed := range names {
		name := strings.ReplaceAll(strings.ToLower(strings.Trim(typed, " ,\r")), "_", "-")
		switch index := slices.IndexFunc(all, func(s Scenario) bool { return s.Name == name }); {
		case name == "all":
			found = append(found, slices.DeleteFunc(slices.Clone(all), impossible)...)
		case index < 0:
			return nil, fmt.Errorf("there is no scenario %q; `raftlist-chaos list` shows them", typed)
		case impossible(all[index]):
			return nil, fmt.Errorf("%s needs the release to start from: name its raftlist binary with --from", name)
		default:
			found = append(found, all[index])
		}
	}
	return found, nil
}
