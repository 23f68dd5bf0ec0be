// Package chaos runs a workload on a real local cluster while a seeded schedule
// of faults strikes it, and judges the result.
package chaos

import (
	"fmt"
	"slices"
	"strings"

	"raftlist/cmd/internal/chaos/workload"
	"raftlist/cmd/internal/faults"
)

// Scenario is a workload and the faults that its schedule draws from.
type Scenario struct {
	Name    string
	Summary string

	workload func() workload.Workload
	faults   []fault
}

// A fault does its harm, lets it last, undoes it, and notes what showed that it was real.
type fault struct {
	name   string
	needs  faults.Options
	inject func(*strike) error
}

// Scenarios returns every scenario. The first is the default.
func Scenarios() []Scenario {
	var (
		plain  faults.Options
		disks  = faults.Options{Disks: true}
		clocks = faults.Options{Clocks: true}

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
		wiped         = fault{"wipe", plain, wipe}
		flipLog       = fault{"damage log", plain, damage(faults.Log, faults.FlipBit)}
		cutLog        = fault{"shorten log", plain, damage(faults.Log, faults.CutShort)}
		flipSnapshot  = fault{"damage snapshot", plain, damage(faults.Snapshot, faults.FlipBit)}
		cutSnapshot   = fault{"shorten snapshot", plain, damage(faults.Snapshot, faults.CutShort)}
		behind        = fault{"fall behind", plain, fallBehind}
		full          = fault{"full disk", disks, fillDisk}
		stall         = fault{"stalled disk", disks, stallDisk}
		hang          = fault{"hung disk", disks, hangDisk}
		power         = fault{"power cut", disks, cutPower}
		step          = fault{"step clocks", clocks, stepClocks}
	)
	mixed, consumers := workload.Mixed, workload.Consumers
	single := []Scenario{
		{"kill-leader", "kill -9 of the leader", mixed, []fault{killLeader}},
		{"kill-follower", "kill -9 of a follower", mixed, []fault{killFollower}},
		{"kill-majority", "kill -9 of two nodes at once", mixed, []fault{killMajority}},
		{"kill-all", "kill -9 of every node at once", mixed, []fault{killAll}},
		{"freeze", "a node is frozen with SIGSTOP, then thawed", mixed, []fault{freezeLeader, freezeAny}},
		{"rolling-restart", "each node in turn gets SIGTERM and is started again", mixed, []fault{rolling}},
		{"partition", "the leader, a follower or every node is cut off", mixed, []fault{isolateLeader, isolateAny, isolateAll}},
		{"one-way", "a node can send but not receive, or the reverse", mixed, []fault{mute, deaf}},
		{"bridge", "the leader and a follower both reach the third node, but not each other", mixed, []fault{bridged}},
		{"delay", "all traffic between nodes is late, by varying amounts", mixed, []fault{slow}},
		{"dropped-answers", "the leader's answers to forwarded commands are lost; sometimes it then dies", mixed, []fault{drop, dropAndKill}},
		{"flapping-links", "forwarding links keep losing answers and resetting, so followers resend", mixed, []fault{flap}},
		{"wipe", "a node's data directory is deleted, and it rejoins empty", mixed, []fault{wiped}},
		{"damaged-log", "a bit flips in a node's log", mixed, []fault{flipLog}},
		{"short-log", "a node's log loses its end", mixed, []fault{cutLog}},
		{"damaged-snapshot", "a bit flips in a node's snapshot", mixed, []fault{flipSnapshot}},
		{"short-snapshot", "a node's snapshot loses its end", mixed, []fault{cutSnapshot}},
		{"catch-up", "a node misses so much that it must catch up by snapshot, under load", mixed, []fault{behind}},
		{"full-disk", "a node's disk fills up (Linux)", mixed, []fault{full}},
		{"stalled-disk", "a node's disk stops for a moment (Linux)", mixed, []fault{stall}},
		{"power-cut", "all nodes die at once and lose their unsynced writes (Linux)", mixed, []fault{power}},
		{"clock", "the nodes' wall clocks jump by up to a day, either way", mixed, []fault{step}},
	}
	var every []fault
	for _, scenario := range single {
		every = append(every, scenario.faults...)
	}
	return slices.Concat([]Scenario{{"mix", "faults of every kind, one after another", mixed, every}}, single, []Scenario{
		// One strike of this takes as long as a whole mix.
		{"hung-disk", "a node's disk stops until the node gives up, after 10 seconds (Linux)", mixed, []fault{hang}},
		{"membership", "members are removed and added, while leaders are killed", mixed, []fault{
			{"remove leader", plain, removeAndReadd(theLeader, false)},
			{"remove follower", plain, removeAndReadd(aFollower, false)},
			{"remove dead node", plain, removeAndReadd(anyNode, true)},
			{"grow and shrink", plain, growAndShrink},
		}},
		{"consumer-loss", "workers die between taking a job and finishing it", consumers, nil},
		{"consumer-and-node-loss", "workers die while nodes die, freeze or are cut off", consumers, []fault{killLeader, killFollower, killMajority, freezeLeader, isolateLeader}},
	})
}

// Find returns the scenarios with these names. "all" stands for every one, and
// no name for the mix.
func Find(names []string) ([]Scenario, error) {
	all := Scenarios()
	if len(names) == 0 {
		return all[:1], nil
	}
	var found []Scenario
	for _, typed := range names {
		name := strings.ReplaceAll(strings.ToLower(strings.Trim(typed, " ,\r")), "_", "-")
		switch index := slices.IndexFunc(all, func(s Scenario) bool { return s.Name == name }); {
		case name == "all":
			found = append(found, all...)
		case index >= 0:
			found = append(found, all[index])
		default:
			return nil, fmt.Errorf("there is no scenario %q; `raftlist-chaos list` shows them", typed)
		}
	}
	return found, nil
}
