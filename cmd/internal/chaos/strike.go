package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"time"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/respclient"
	"raftlist/transport/pause"
)

// onsetLimit is how long a fault may take to show. On a busy machine a process
// goes on answering for a moment after SIGSTOP.
const onsetLimit = 2 * time.Second

// violation is a node's wrong response to a fault. Any other error of a fault
// means that it could not be staged.
type violation struct{ error }

// strike is one fault under way. It starts on a whole cluster, unless it comes during another.
type strike struct {
	*stage
	ctx    context.Context
	random *rand.Rand
	hold   time.Duration
	leader node
	// meanwhile, if set, is called at the height of the fault.
	meanwhile func()
	held      []node          // those whose process or disk is out of order
	transfer  faults.Transfer // the install that the fault is to meet, if any

	began    time.Time
	victims  []node
	evidence string // what showed that the fault was real; empty if nothing did
}

// A choice picks victims by role, since elections do not repeat with the seed.
type choice func(*strike) []node

func theLeader(s *strike) []node { return []node{s.leader} }
func aFollower(s *strike) []node { return s.shuffled(s.Except(s.leader))[:1] }
func everyNode(s *strike) []node { return s.Nodes }
func aMajority(s *strike) []node { return s.Except(anyNode(s)...) }

// anyNode is the leader half of the time.
func anyNode(s *strike) []node { return []choice{theLeader, aFollower}[s.random.IntN(2)](s) }

func (s *strike) shuffled(nodes []node) []node {
	nodes = slices.Clone(nodes)
	s.random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	return nodes
}

// hit marks the start of the harm, and returns the first victim.
func (s *strike) hit(victims []node) node {
	s.began, s.victims = time.Now(), victims
	return victims[0]
}

// seize is hit for a fault that takes its victims' processes or disks.
func (s *strike) seize(victims []node) node {
	s.held = victims
	return s.hit(victims)
}

func (s *strike) saw(format string, args ...any) { s.evidence = fmt.Sprintf(format, args...) }

// linger waits out what is left of the fault's time.
func (s *strike) linger() {
	pause.For(s.ctx, time.Until(s.began.Add(s.hold)))
	if s.meanwhile != nil {
		s.meanwhile()
	}
}

// lingerUnanswered is linger for a fault that keeps a node from committing anything.
func (s *strike) lingerUnanswered(n node) {
	var err error
	for err == nil && time.Since(s.began) < onsetLimit {
		ctx, cancel := context.WithTimeout(s.ctx, s.hold)
		err = write(ctx, n)
		cancel()
	}
	var refusal respclient.ServerError
	if errors.As(err, &refusal) {
		code, _, _ := strings.Cut(string(refusal), " ")
		s.saw("a write through %s got %s", n.Name, code)
	} else if err != nil {
		s.saw("a write through %s got no answer", n.Name)
	}
	s.linger()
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

func (s *strike) terminate(n node) error {
	s.expectExit(n)
	if err := n.Terminate(); err != nil {
		return violation{fmt.Errorf("SIGTERM did not end the node cleanly: %w", err)}
	}
	return nil
}

// kill is kill -9 of all the nodes at one instant.
func (s *strike) kill(nodes ...node) error {
	s.expectExit(nodes...)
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
