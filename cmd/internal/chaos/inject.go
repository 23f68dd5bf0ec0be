package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/respclient"
	"raftlist/transport/pause"
)

// onsetLimit is how long a fault may take to show.
const onsetLimit = 2 * time.Second

// violation is a node's wrong response to a fault. Any other error of a fault
// means that it could not be injected.
type violation struct{ error }

// injection is one fault under way. It starts on a whole cluster, unless it comes during another.
type injection struct {
	*trackedCluster
	// whole ends with the fault, and ctx also at a limit.
	whole, ctx context.Context
	random     *rand.Rand
	hold       time.Duration
	leader     node
	// meanwhile, if set, is called at the height of the fault.
	meanwhile func()
	disabled  []node          // those whose process or disk is out of order
	transfer  faults.Transfer // the install that the fault is to meet, if any
	caught    node            // the node whose clean-up it is to meet, if any

	began    time.Time
	victims  []node
	evidence string // what showed that the fault was real; empty if nothing did
}

// renewLimit follows a long preparation, whose time must not count against the cluster.
func (in *injection) renewLimit() {
	in.ctx, _ = in.withLimit(in.whole, injectionLimit) // The end of whole releases it.
}

// A choice picks victims by role, since elections do not repeat with the seed.
type choice func(*injection) []node

func theLeader(in *injection) []node { return []node{in.leader} }
func aFollower(in *injection) []node { return in.shuffled(in.Except(in.leader))[:1] }
func everyNode(in *injection) []node { return in.Nodes }
func aMajority(in *injection) []node { return in.Except(anyNode(in)...) }

// anyNode is the leader half of the time.
func anyNode(in *injection) []node { return []choice{theLeader, aFollower}[in.random.IntN(2)](in) }

func (in *injection) shuffled(nodes []node) []node {
	nodes = slices.Clone(nodes)
	in.random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	return nodes
}

// begin marks the start of the harm, and returns the first victim.
func (in *injection) begin(victims []node) node {
	in.began, in.victims = time.Now(), victims
	return victims[0]
}

// beginDisabling is begin for a fault that takes its victims' processes or disks.
func (in *injection) beginDisabling(victims []node) node {
	in.disabled = victims
	return in.begin(victims)
}

func (in *injection) noteEvidence(format string, args ...any) {
	in.evidence = fmt.Sprintf(format, args...)
}

// waitOut waits out what is left of the fault's time.
func (in *injection) waitOut() {
	pause.For(in.ctx, time.Until(in.began.Add(in.hold)))
	if in.meanwhile != nil {
		in.meanwhile()
	}
}

// waitOutUnanswered is waitOut for a fault that keeps a node from committing anything.
func (in *injection) waitOutUnanswered(n node) {
	var err error
	for err == nil && time.Since(in.began) < onsetLimit {
		ctx, cancel := context.WithTimeout(in.ctx, in.hold)
		err = write(ctx, n)
		cancel()
	}
	if code := respclient.ErrorCode(err); code != "" {
		in.noteEvidence("a write through %s got %s", n.Name, code)
	} else if err != nil {
		in.noteEvidence("a write through %s got no answer", n.Name)
	}
	in.waitOut()
}

// write sends a command that goes through the log and changes nothing.
func write(ctx context.Context, n node) error {
	_, err := respclient.Once(ctx, n.Addr, "DEL", "raftlist-chaos:probe")
	return err
}

// answers reports whether a node is awake.
func answers(ctx context.Context, n node) bool {
	ctx, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	_, err := n.Do(ctx, "PING")
	return err == nil
}

func (in *injection) terminate(n node) error {
	in.expectExit(n)
	if err := n.Terminate(); err != nil {
		return violation{fmt.Errorf("SIGTERM did not end the node cleanly: %w", err)}
	}
	return nil
}

// kill is kill -9 of all the nodes at one instant.
func (in *injection) kill(nodes ...node) error {
	in.expectExit(nodes...)
	for _, n := range nodes {
		if err := n.Process().Signal(syscall.SIGKILL); err != nil {
			return err
		}
	}
	for _, n := range nodes {
		if state := n.Process().Wait(); state.Exited() {
			return violation{fmt.Errorf("%s ended by itself (%s): %s", n.Name, state, n.Process().LastLine())}
		}
	}
	return nil
}
