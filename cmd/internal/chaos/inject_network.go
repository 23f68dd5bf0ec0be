package chaos

import (
	"time"

	"raftlist/cmd/internal/chaos/prose"
	"raftlist/transport/pause"
)

type direction bool

const outgoing, incoming direction = true, false

// heal ends a cut. What was sent meanwhile either arrives late or is lost.
func (in *injection) heal() error {
	if in.random.IntN(2) == 0 {
		in.ResetConnections(in.victims...)
	}
	in.HealNetwork()
	return nil
}

func partition(choose choice) func(*injection) error {
	return func(in *injection) error {
		victim := in.begin(choose(in))
		for _, n := range in.victims {
			in.Isolate(n)
		}
		in.waitOutUnanswered(victim)
		return in.heal()
	}
}

func oneWay(way direction) func(*injection) error {
	return func(in *injection) error {
		victim := in.begin(anyNode(in))
		for _, other := range in.Except(victim) {
			if way == outgoing {
				in.Cut(victim, other)
			} else {
				in.Cut(other, victim)
			}
		}
		in.waitOutUnanswered(victim)
		return in.heal()
	}
}

func bridge(in *injection) error {
	follower := in.begin(append(aFollower(in), in.leader))
	in.Partition([]node{follower}, theLeader(in))
	in.waitOutUnanswered(follower)
	if in.evidence == "" && in.Leader(in.ctx) != in.leader {
		in.noteEvidence("%s lost the lead", in.leader.Name)
	}
	return in.heal()
}

func delay(in *injection) error {
	in.begin(everyNode(in))
	late := between(in.random, 5*time.Millisecond, 80*time.Millisecond)
	in.Delay(late, late)
	sent := time.Now()
	_ = write(in.ctx, in.leader) // a refusal takes even longer
	if took := time.Since(sent); took >= 2*late {
		in.noteEvidence("%s to %s each way; a write took %s", prose.Duration(late), prose.Duration(2*late), prose.Duration(took))
	}
	in.waitOut()
	in.HealNetwork()
	return nil
}

func dropAnswers(in *injection) error {
	in.loseAnswers()
	in.HealNetwork()
	return nil
}

// dropAnswersAndKill makes followers resend to a new leader what the old one may have committed.
func dropAnswersAndKill(in *injection) error {
	in.loseAnswers()
	if err := in.kill(in.leader); err != nil {
		return err
	}
	in.HealNetwork()
	return in.start(in.leader)
}

func (in *injection) loseAnswers() {
	in.begin(theLeader(in))
	defer in.noteDropped(in.Dropped())
	in.DropAnswers()
	_ = write(in.ctx, aFollower(in)[0]) // Gives the leader something to answer, whatever comes of it.
	in.waitOut()
}

// flapLinks loses answers and resets the links at once, again and again. A follower
// whose own log is late then resends batches that the leader has committed.
func flapLinks(in *injection) error {
	const losing, passing, lag = 10 * time.Millisecond, 20 * time.Millisecond, 80 * time.Millisecond
	in.begin(theLeader(in))
	in.LagLog(aFollower(in)[0], lag)
	defer in.HealNetwork()
	before := in.Dropped()
	defer in.noteDropped(before)
	for in.ctx.Err() == nil && (time.Since(in.began) < in.hold || in.Dropped() == before && time.Since(in.began) < onsetLimit) {
		in.DropAnswers()
		pause.For(in.ctx, losing)
		in.PassAnswers()
		pause.For(in.ctx, passing)
	}
	return nil
}

func (in *injection) noteDropped(before int) {
	if dropped := in.Dropped() - before; dropped > 0 {
		in.noteEvidence("lost %s from the leader", prose.Counted(dropped, "message"))
	}
}
