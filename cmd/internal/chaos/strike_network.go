package chaos

import (
	"time"

	"raftlist/transport/pause"
)

type direction bool

const outgoing, incoming direction = true, false

// heal ends a cut. What was sent meanwhile either arrives late or is lost.
func (s *strike) heal() error {
	if s.random.IntN(2) == 0 {
		s.ResetConnections(s.victims...)
	}
	s.HealNetwork()
	return nil
}

func partition(choose choice) func(*strike) error {
	return func(s *strike) error {
		victim := s.hit(choose(s))
		for _, n := range s.victims {
			s.Isolate(n)
		}
		s.lingerUnanswered(victim)
		return s.heal()
	}
}

func oneWay(way direction) func(*strike) error {
	return func(s *strike) error {
		victim := s.hit(anyNode(s))
		for _, other := range s.Except(victim) {
			if way == outgoing {
				s.Cut(victim, other)
			} else {
				s.Cut(other, victim)
			}
		}
		s.lingerUnanswered(victim)
		return s.heal()
	}
}

func bridge(s *strike) error {
	follower := s.hit(append(aFollower(s), s.leader))
	s.Partition([]node{follower}, theLeader(s))
	s.lingerUnanswered(follower)
	if s.evidence == "" && s.Leader(s.ctx) != s.leader {
		s.saw("%s lost the lead", s.leader.Name)
	}
	return s.heal()
}

func delay(s *strike) error {
	s.hit(everyNode(s))
	late := between(s.random, 5*time.Millisecond, 80*time.Millisecond)
	s.Delay(late, late)
	sent := time.Now()
	_ = write(s.ctx, s.leader) // a refusal takes even longer
	if took := time.Since(sent); took >= 2*late {
		s.saw("%v to %v each way; a write took %v", late, 2*late, took.Round(time.Millisecond))
	}
	s.linger()
	s.HealNetwork()
	return nil
}

func dropAnswers(s *strike) error {
	s.loseAnswers()
	s.HealNetwork()
	return nil
}

// dropAnswersAndKill makes followers resend to a new leader what the old one may have committed.
func dropAnswersAndKill(s *strike) error {
	s.loseAnswers()
	if err := s.kill(s.leader); err != nil {
		return err
	}
	s.HealNetwork()
	return s.start(s.leader)
}

func (s *strike) loseAnswers() {
	s.hit(theLeader(s))
	defer s.noteDropped(s.Dropped())
	s.DropAnswers()
	_ = write(s.ctx, aFollower(s)[0]) // Gives the leader something to answer, whatever comes of it.
	s.linger()
}

// flapLinks loses answers and resets the links at once, again and again. A follower
// whose own log is late then resends batches that the leader has committed.
func flapLinks(s *strike) error {
	const losing, passing, lag = 10 * time.Millisecond, 20 * time.Millisecond, 80 * time.Millisecond
	s.hit(theLeader(s))
	s.LagLog(aFollower(s)[0], lag)
	defer s.HealNetwork()
	before := s.Dropped()
	defer s.noteDropped(before)
	for s.ctx.Err() == nil && (time.Since(s.began) < s.hold || s.Dropped() == before && time.Since(s.began) < onsetLimit) {
		s.DropAnswers()
		pause.For(s.ctx, losing)
		s.PassAnswers()
		pause.For(s.ctx, passing)
	}
	return nil
}

func (s *strike) noteDropped(before int) {
	if dropped := s.Dropped() - before; dropped > 0 {
		s.saw("%d messages from the leader were lost", dropped)
	}
}
